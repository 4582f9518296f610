# The results for many outcomes, as one list by outcome.

# One result or, for several outcomes, a list of them.
by_outcome <- function(fitted, plural, shape) {
  results <- lapply(fitted, shape)
  if (length(results) == 1) return(results[[1]])
  structure(results, names = vapply(fitted, `[[`, "", "outcome"), class = c(plural, "riata_outcomes", "list"))
}

`[.riata_outcomes` <- function(x, i) {
  picked <- unclass(x)[i]
  if (anyNA(names(picked))) fail("there is no such outcome")
  structure(picked, class = class(x))
}

# Each outcome's table, under a first column that names it.
stacked <- function(results, part, ...) {
  tables <- lapply(results, part, ...)
  outcome <- rep(names(tables), vapply(tables, nrow, 0L))
  cbind(outcome = outcome, do.call(rbind, unname(tables)))
}

as.data.frame.riata_outcomes <- function(x, ...) stacked(x, as.data.frame)

print.riata_comparisons <- function(x, digits = 4, ...) {
  print(as.data.frame(x), digits = digits, row.names = FALSE)
  invisible(x)
}

print.riata_stabilities <- function(x, digits = 4, ...) {
  terms <- as.data.frame(x)
  cat(sprintf("Stable terms of %d outcomes: %d\n", length(x), sum(terms$stable)))
  if (any(terms$stable)) print(terms[terms$stable, ], digits = digits, row.names = FALSE)
  invisible(x)
}

states <- function(results) list(states = unname(lapply(results, `[[`, "state")))

coef.riata_models <- function(object, s = NULL, type = c("total", "common", "deviation"), ...) {
  refuse_others(...)
  type <- match.arg(type)
  each <- lapply(object, coef, s = s, type = type)
  if (!identical(colnames(each[[1]]), lambda_names(1))) return(each) # by group or by class
  `colnames<-`(do.call(cbind, each), names(each))
}

predict.riata_models <- function(object, newx, s = NULL, type = c("link", "response", "class", "survival"),
                                 groups = NULL, newoffset = NULL, ..., newdata = NULL) {
  type <- match.arg(type)
  newx <- newdata %||% newx
  if (type == "survival") return(lapply(object, predict, newx, s, type, groups, newoffset, ...))
  refuse_others(...)
  rows <- describe_rows(newx, object[[1]]$terms, groups = groups, offset = newoffset)
  values <- predict_values(c(states(lapply(object, riata_model, s)), rows), type)
  if (ncol(values) == length(object)) return(`colnames<-`(values, names(object)))
  classes <- lapply(object, `[[`, "labels")
  owner <- factor(rep(names(object), lengths(classes)), names(object))
  colnames(values) <- unlist(classes)
  lapply(split(seq_along(owner), owner), function(columns) values[, columns, drop = FALSE])
}

print.riata_models <- function(x, digits = 3, ...) {
  table <- list2DF(bridge("glance", states(x)))
  print(Filter(function(values) !all(values %in% c(NA, NaN, "")), table), digits = digits, row.names = FALSE)
  invisible(x)
}
