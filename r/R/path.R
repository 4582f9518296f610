# The solutions along a path of lambdas.

new_path <- function(flat, problem) {
  warn(flat$warnings)
  solutions <- flat$solutions
  structure(list(
    lambda = solutions$lambda, tau = solutions$tau[1], a0 = solutions$intercept, beta = coefficient_matrix(flat),
    df = diff(flat$starts), objective = solutions$objective, gap = solutions$gap, converged = solutions$converged,
    flat = flat[!names(flat) %in% c("index", "value")], terms = problem$terms, memory = remember(problem$request)
  ), class = "riata")
}

# One column for each solution. Filling the slots of an empty matrix skips a check of every entry.
coefficient_matrix <- function(flat) {
  beta <- empty_matrix()
  attributes(beta)[c("i", "p", "x", "Dim")] <- list(
    flat$index, flat$starts, flat$value, c(flat$blocks * flat$features, length(flat$starts) - 1L)
  )
  beta
}

empty_matrix <- local({
  kept <- NULL
  function() kept %||% (kept <<- methods::new("dgCMatrix"))
})

# The part of a request that names the path's solutions at some positions.
at_positions <- function(path, positions) {
  list(path = c(path$flat, list(index = path$beta@i, value = path$beta@x)), at = positions - 1L)
}

# A path that holds each lambda of s, and their positions in it. Those off the path are solved anew.
locate <- function(path, s) {
  if (is.null(s)) return(list(path = path, positions = seq_along(path$lambda)))
  if (!is.numeric(s) || length(s) == 0) fail("s must hold values of lambda")
  if (anyNA(match(s, path$lambda))) {
    request <- request_at(path, unique(s))
    path <- new_path(bridge("path", request), list(request = request, terms = path$terms))
  }
  list(path = path, positions = match(s, path$lambda))
}

# The request of a fit, changed to solve other lambdas at its tau.
request_at <- function(fit, lambdas) {
  request <- recall(fit$memory)
  if (is.null(request)) fail("a saved fit holds no training rows, so it cannot solve another lambda; fit it again")
  request$options[c("lambdas", "tau", "taus")] <- list(lambdas, if (!is.null(request$roles$groups)) fit$tau, NULL)
  # A fit at one lambda would estimate another rho than the search did.
  if (!is.null(fit[["cv"]])) request$options$rho <- fit[["levels"]][["rho"]]
  request
}

print.riata <- function(x, digits = 4, ...) {
  common <- x$beta@i < x$flat$features
  in_common <- tabulate(rep(seq_along(x$lambda), x$df)[common], length(x$lambda))
  table <- data.frame(Lambda = x$lambda, Common = in_common, Deviations = x$df - in_common)
  table$Loss <- x$flat$solutions$loss
  if (!all(x$converged)) table$Converged <- x$converged
  groups <- x$flat$blocks - 1
  cat(sprintf("A lasso path of %d features", x$flat$features))
  cat(if (groups > 0) sprintf(" in %d groups, at tau %g", groups, x$tau), "\n\n", sep = "")
  print(if (groups > 0) table else table[-3], digits = digits)
  invisible(x)
}

coef.riata <- function(object, s = NULL, type = c("total", "common", "deviation"), ...) {
  refuse_others(...)
  found <- locate(object, s)
  path <- found$path
  labels <- bridge("effects", path$flat["state"])
  shape_coefficients(path$flat, path$beta, labels, found$positions, match.arg(type))
}

lambda_names <- function(positions) paste0("s", seq_along(positions) - 1)

# Coefficients under a row of intercepts: by lambda for the common part, and otherwise by group.
shape_coefficients <- function(flat, beta, labels, positions, type) {
  features <- c("(Intercept)", labels$features)
  lambdas <- lambda_names(positions)
  common <- rbind(flat$solutions$intercept[positions], beta[seq_len(flat$features), positions, drop = FALSE])
  groups <- length(labels$groups)
  if (groups == 0 && type == "deviation") fail("a fit without groups has no deviations")
  if (groups == 0 || type == "common") return(`dimnames<-`(common, list(features, lambdas)))
  by_lambda <- lapply(seq_along(positions), function(k) {
    deviations <- beta[-seq_len(flat$features), positions[k], drop = FALSE]
    dim(deviations) <- c(flat$features, groups)
    effects <- rbind(flat$group_intercepts[(positions[k] - 1) * groups + seq_len(groups)], deviations)
    if (type == "total") effects <- Matrix::drop0(effects + common[, rep(k, groups), drop = FALSE])
    `dimnames<-`(effects, list(features, labels$groups))
  })
  if (length(positions) == 1) by_lambda[[1]] else stats::setNames(by_lambda, lambdas)
}

predict.riata <- function(object, newx, s = NULL, type = c("link", "response", "class", "survival"), groups = NULL,
                          newoffset = NULL, times = NULL, ..., newdata = NULL) {
  refuse_others(...)
  type <- match.arg(type)
  newx <- newdata %||% newx
  if (type == "survival") {
    model <- solve_model(object, s %||% object$lambda)
    return(predict(model, newx, type = type, groups = groups, newoffset = newoffset, times = times))
  }
  found <- locate(object, s)
  rows <- describe_rows(newx, groups, newoffset, object$terms)
  values <- predict_values(c(at_positions(found$path, found$positions), rows), type)
  matrix(values, rows$x$rows, length(found$positions), dimnames = list(NULL, lambda_names(found$positions)))
}

as.data.frame.riata <- function(x, ...) {
  labels <- bridge("effects", x$flat["state"])
  data.frame(
    lambda = rep(x$lambda, x$df), group = c("", labels$groups)[x$beta@i %/% x$flat$features + 1],
    feature = labels$features[x$beta@i %% x$flat$features + 1], value = x$beta@x
  )
}
