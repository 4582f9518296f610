# The solutions along a path of lambdas.

new_path <- function(flat, problem) {
  warn(flat$warnings)
  solutions <- flat$solutions
  structure(list(
    lambda = solutions$lambda, tau = solutions$tau[1], a0 = common_intercepts(flat),
    beta = coefficient_matrix(flat), df = diff(flat$starts), objective = solutions$objective, gap = solutions$gap,
    converged = solutions$converged, flat = flat[!names(flat) %in% c("index", "value")], terms = problem$terms,
    memory = remember(problem$request), table = remember(problem$table)
  ), class = "riata")
}

# The number of linear predictors. A path that was saved before there were classes does not say.
class_count <- function(flat) max(1L, flat[["classes"]])

# By lambda, and for a multinomial outcome by class and lambda.
common_intercepts <- function(flat) {
  if (class_count(flat) == 1) flat$solutions$intercept else matrix(flat$class_intercepts, flat$classes)
}

# The class, block and feature of rows of a path's matrix. Those and these count from 0.
row_parts <- function(flat, index) {
  block <- index %/% flat$features
  list(class = block %/% flat$blocks, block = block %% flat$blocks, feature = index %% flat$features)
}

# One column for each solution. Filling the slots of an empty matrix skips a check of every entry.
coefficient_matrix <- function(flat) {
  beta <- empty_matrix()
  attributes(beta)[c("i", "p", "x", "Dim")] <- list(
    flat$index, flat$starts, flat$value, c(class_count(flat) * flat$blocks * flat$features, length(flat$starts) - 1L)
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
  request$options[c("lambdas", "intervals")] <- list(lambdas, NULL)
  if (inherits(fit, "riata")) return(request)
  # A fit at one lambda would estimate another rho than the search did.
  penalties <- list(tau = if (!is.null(request$roles$groups)) fit$tau, rho = fit[["levels"]][["rho"]])
  several <- fit[["groupings"]]
  if (!is.null(several)) {
    rho <- stats::setNames(several$rho, several$column)[!is.na(several$rho)]
    penalties <- with_keys(list(tau = stats::setNames(several$tau, several$column), rho = if (length(rho) > 0) rho))
  }
  request$options[c("taus", names(penalties))] <- c(list(NULL), penalties)
  request
}

print.riata <- function(x, digits = 4, ...) {
  common <- row_parts(x$flat, x$beta@i)$block == 0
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
  class_coefficients(path$flat, path$beta, labels, found$positions, match.arg(type))
}

lambda_names <- function(positions) paste0("s", seq_along(positions) - 1)

# The coefficients or, for a multinomial outcome, a list of each class's.
class_coefficients <- function(flat, beta, labels, positions, type) {
  classes <- class_count(flat)
  intercepts <- matrix(common_intercepts(flat), classes)
  levels <- array(flat$group_intercepts, c(max(1, length(labels$groups)), classes, ncol(beta)))
  each <- lapply(seq_len(classes), function(k) {
    height <- nrow(beta) / classes
    own <- if (classes == 1) beta else beta[(k - 1) * height + seq_len(height), , drop = FALSE]
    shape_coefficients(intercepts[k, ], matrix(levels[, k, ], ncol = ncol(beta)), own, labels, positions, type)
  })
  if (classes == 1) each[[1]] else stats::setNames(each, labels$classes)
}

# Sums each group's column with those of the groups that it is nested in.
with_ancestors <- function(effects, parents) {
  sums <- effects
  ancestors <- parents
  while (any(ancestors > 0)) {
    sums <- sums + cbind(0, effects)[, ancestors + 1, drop = FALSE]
    ancestors <- c(0, parents)[ancestors + 1]
  }
  sums
}

# Coefficients under a row of intercepts: by lambda for the common part, and otherwise by group.
shape_coefficients <- function(intercepts, levels, beta, labels, positions, type) {
  features <- c("(Intercept)", labels$features)
  width <- length(labels$features)
  lambdas <- lambda_names(positions)
  common <- rbind(intercepts[positions], beta[seq_len(width), positions, drop = FALSE])
  groups <- length(labels$groups)
  if (groups == 0 && type == "deviation") fail("a fit without groups has no deviations")
  if (groups == 0 || type == "common") return(`dimnames<-`(common, list(features, lambdas)))
  by_lambda <- lapply(seq_along(positions), function(k) {
    deviations <- beta[-seq_len(width), positions[k], drop = FALSE]
    dim(deviations) <- c(width, groups)
    effects <- rbind(levels[, positions[k]], deviations)
    if (type == "total") {
      effects <- Matrix::drop0(with_ancestors(effects, labels$parents) + common[, rep(k, groups), drop = FALSE])
    }
    `dimnames<-`(effects, list(features, labels$groups))
  })
  if (length(positions) == 1) by_lambda[[1]] else stats::setNames(by_lambda, lambdas)
}

predict.riata <- function(object, newx, s = NULL, type = c("link", "response", "class", "survival"), groups = NULL,
                          newoffset = NULL, times = NULL, ..., newdata = NULL) {
  type <- match.arg(type)
  newx <- newdata %||% newx
  if (type == "survival") {
    return(predict(solve_model(object, s %||% object$lambda), newx, NULL, type, groups, newoffset, times, ...))
  }
  refuse_others(...)
  found <- locate(object, s)
  rows <- describe_rows(newx, object$terms, groups = groups, offset = newoffset)
  values <- predict_values(c(at_positions(found$path, found$positions), rows), type)
  lambdas <- lambda_names(found$positions)
  if (ncol(values) == length(lambdas)) return(`colnames<-`(values, lambdas))
  classes <- bridge("effects", object$flat["state"])$classes
  array(values, c(nrow(values), length(classes), length(lambdas)), list(NULL, classes, lambdas))
}

as.data.frame.riata <- function(x, ...) {
  labels <- bridge("effects", x$flat["state"])
  at <- row_parts(x$flat, x$beta@i)
  table <- data.frame(
    lambda = rep(x$lambda, x$df), group = c("", labels$groups)[at$block + 1],
    feature = labels$features[at$feature + 1], value = x$beta@x
  )
  table$class <- labels$classes[at$class + 1]
  table
}
