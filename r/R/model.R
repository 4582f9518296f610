# One fitted model.

new_model <- function(fitted, terms = NULL, memory = NULL) {
  model <- fitted[c("outcome", "family", "labels", "lambda", "tau", "objective", "gap", "iterations", "state")]
  model[c("notes", "relaxation", "terms", "memory")] <- list(fitted$warnings, fitted$relaxation, terms, memory)
  model$levels <- unlist(fitted[["levels"]])
  model$blend <- fitted[["blend"]]
  model$groupings <- if (!is.null(fitted$groupings)) list2DF(fitted$groupings)
  model$row_fits <- if (!is.null(fitted[["rows"]])) remember(fitted$rows)
  cv <- fitted$cv
  if (!is.null(cv)) {
    model[c("cv", "score")] <- list(list2DF(cv$points), cv$score)
    model[c("lambda.min", "lambda.1se")] <- cv[c("lambda_min", "lambda_one_se")]
  }
  if (!is.null(fitted$other)) {
    model$other <- new_model(fitted$other, terms, memory)
  }
  structure(model, class = c(if (!is.null(cv)) "cv.riata", "riata_model", "riata_result"))
}

riata_model <- function(object, s = NULL) {
  if (inherits(object, "riata")) return(model_of_path(object, s %||% object$lambda))
  if (inherits(object, "riata_models")) fail("this fit has several outcomes; pick one, as in fit[[1]]")
  if (!inherits(object, "riata_model")) fail("this is not a fit of riata or cv.riata")
  if (is.character(s)) {
    s <- object[[match.arg(s, c("lambda.min", "lambda.1se"))]] %||% fail("nothing was cross-validated")
  }
  if (is.null(s) || identical(s, object$lambda)) return(object)
  if (identical(s, object[["other"]]$lambda)) return(replace(object$other, "table", list(object[["table"]])))
  if (isTRUE(object[["adapted"]])) fail("an adapted model holds one lambda; pass s to riata_adapt")
  if (!is.null(object[["blend"]])) fail("a blend has no one lambda; leave s out, or fit it again with select = \"1se\"")
  if (isTRUE(recall(object$memory)$options[["relax"]])) {
    fail("a relaxed fit holds one lambda; fit it again with select = \"1se\", or with lambda")
  }
  solve_model(object, s)
}

model_of_path <- function(path, s) {
  # A Cox path has no baselines, so its models are solved again while the rows are at hand.
  cox <- has_events(recall(path$memory)$options[["family"]])
  if (length(s) != 1 || cox || !s %in% path$lambda) return(solve_model(path, s))
  model <- new_model(bridge("pick", at_positions(path, match(s, path$lambda))), path$terms, path$memory)
  replace(model, "table", list(path[["table"]]))
}

solve_model <- function(fit, lambda, ...) {
  if (!is.numeric(lambda) || length(lambda) != 1) fail("s must be one value of lambda; cv.riata chooses one")
  refit(fit, request_at(fit, lambda), ...)
}

# The model of a request that was made from a fit's own, with further options.
refit <- function(fit, request, ...) {
  request$options <- utils::modifyList(request$options, list(...))
  model <- new_model(bridge("fit", request)$models[[1]], fit$terms, remember(request))
  model$table <- fit[["table"]]
  model
}

# A misspelt argument must not be passed over. glmnet's exact is accepted, since every lambda is solved exactly.
refuse_others <- function(..., exact = TRUE) {
  if (...length() == 0) return()
  name <- names(list(...))[1] %||% ""
  if (!nzchar(name)) fail("there are too many unnamed arguments")
  meant <- c(lambda = "s", offset = "newoffset", newgroups = "groups")[name]
  fail(paste0("there is no argument \"", name, "\"", if (!is.na(meant)) paste0("; did you mean \"", meant, "\"?")))
}

coef.riata_model <- function(object, s = NULL, type = c("total", "common", "deviation"), ...) {
  refuse_others(...)
  effects <- bridge("effects", riata_model(object, s)["state"])
  class_coefficients(effects$path, coefficient_matrix(effects$path), effects, 1, match.arg(type))
}

as.data.frame.riata_model <- function(x, ...) list2DF(bridge("coefficients", x["state"]))

predict.riata_model <- function(object, newx, s = NULL, type = c("link", "response", "class", "survival"),
                                groups = NULL, newoffset = NULL, times = NULL, strata = NULL, id = NULL,
                                entry = NULL, ..., newdata = NULL) {
  refuse_others(...)
  type <- match.arg(type)
  rows <- describe_rows(
    newdata %||% newx, object$terms, groups = groups, offset = newoffset, strata = strata, id = id, entry = entry
  )
  request <- c(riata_model(object, s)["state"], rows)
  if (type != "survival") {
    values <- predict_values(request, type)
    return(if (ncol(values) == 1) values[, 1] else `colnames<-`(values, object$labels))
  }
  reply <- bridge("survival", c(request, list(times = times %||% fail("survival curves need times"))))
  warn(reply$warnings)
  matrix(reply$values, ncol = length(times), byrow = TRUE, dimnames = list(NULL, times))
}

# A column for each model, or for each of its classes.
predict_values <- function(request, type) {
  reply <- bridge("predict", c(request, link = type == "link", class = type == "class"))
  warn(reply$warnings)
  matrix(if (type == "class") reply$labels[reply$values + 1] else reply$values, request$x$rows, reply$columns)
}

riata_explain <- function(object, newx, s = NULL, groups = NULL, newoffset = NULL, top = 5) {
  rows <- describe_rows(newx, object$terms, groups = groups, offset = newoffset)
  list2DF(bridge("explain", c(riata_model(object, s)["state"], rows, top = top)))
}

riata_sql <- function(object, table, s = NULL) bridge("sql", c(riata_model(object, s)["state"], list(table = table)))

riata_groups <- function(object, s = NULL) list2DF(bridge("findings", riata_model(object, s)["state"])$groups)

riata_curve <- function(object, feature, values = NULL, s = NULL) {
  list2DF(bridge("curve", c(riata_model(object, s)["state"], list(feature = feature, values = values))))
}

# The child cannot follow this process's working directory.
absolute <- function(file) {
  if (!is.character(file) || length(file) != 1 || is.na(file)) fail("file must be one path")
  file.path(normalizePath(dirname(file), mustWork = FALSE), basename(file))
}

# The state of a result, with those of the analyses that concern its outcome.
with_analyses <- function(result, analyses) {
  analyses <- lapply(analyses, function(each) if (inherits(each, "riata_outcomes")) each[[result$outcome]] else each)
  analyses <- Filter(Negate(is.null), analyses)
  if (!all(vapply(analyses, inherits, logical(1), analysis_classes))) {
    fail("only the results of riata_compare and riata_stability can be added")
  }
  if (length(analyses) == 0) return(result)
  bridge("attach", list(state = result$state, analyses = states(analyses)$states))
}

analysis_classes <- c("riata_comparison", "riata_stability")

riata_save <- function(object, file, ..., s = NULL) {
  bridge("save", list(state = with_analyses(riata_model(object, s), list(...))$state, file = absolute(file)))
  invisible(file)
}

riata_report <- function(object, file, ..., s = NULL) {
  analyses <- list(...)
  results <- lapply(if (inherits(object, "riata_outcomes")) object else list(object), function(result) {
    with_analyses(if (inherits(result, analysis_classes)) result else riata_model(result, s), analyses)
  })
  bridge("report", c(states(results), file = absolute(file)))
  invisible(file)
}

riata_load <- function(file) new_model(bridge("load", list(file = absolute(file))))
