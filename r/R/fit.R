# The functions that fit. Arguments with dots in their names are glmnet's.

# nolint start: object_name_linter.
riata <- function(x, y = NULL, groups = NULL, family = NULL, weights = NULL, offset = NULL, alpha = 1,
                  nlambda = NULL, lambda.min.ratio = NULL, lambda = NULL, tau = 1, standardize = TRUE,
                  intercept = TRUE, penalty.factor = NULL, ..., data = NULL) {
  problem <- describe_problem(x, y, data, call_settings(environment()))
  new_path(bridge("path", problem$request), problem)
}

cv.riata <- function(x, y = NULL, groups = NULL, family = NULL, weights = NULL, offset = NULL, lambda = NULL,
                     tau = NULL, type.measure = NULL, nfolds = NULL, foldid = NULL, ..., blend = FALSE,
                     smooth = NULL, intervals = FALSE, data = NULL) {
  fit_models(describe_problem(x, y, data, call_settings(environment())))
}
# nolint end

riata_constrained <- function(x, y = NULL, groups = NULL, radii = NULL, ..., data = NULL) {
  fit_models(describe_problem(x, y, data, replace(call_settings(environment()), "constrained", TRUE)))
}

# Folds and resamples follow set.seed(), unless a seed is given.
seeded <- function(request) {
  request$options$seed <- request$options[["seed"]] %||% sample.int(.Machine$integer.max, 1)
  request
}

# One model or, for several outcomes, a list of them.
fit_models <- function(problem) {
  request <- seeded(problem$request)
  reply <- bridge("fit", c(request, both_rules = TRUE))
  warn(reply$warnings)
  by_outcome(reply$models, "riata_models", function(fitted) {
    model <- new_model(fitted, problem$terms, remember(replace(request, "only", fitted$outcome)))
    replace(model, "table", list(remember(problem$table)))
  })
}

riata_compare <- function(x, y = NULL, groups = NULL, ..., data = NULL) {
  analyse("compare", x, y, data, call_settings(environment()), "riata_comparisons", function(findings, state) {
    found <- findings$comparison
    tables <- list(score = found$score, overall = list2DF(found$overall), by_group = list2DF(found$by_group))
    structure(c(tables, state), class = c("riata_comparison", "riata_result"))
  })
}

riata_stability <- function(x, y = NULL, groups = NULL, ..., data = NULL) {
  analyse("stability", x, y, data, call_settings(environment()), "riata_stabilities", function(findings, state) {
    found <- findings$stability
    found$terms <- list2DF(found$terms)
    structure(c(found, state), class = c("riata_stability", "riata_result"))
  })
}

analyse <- function(method, x, y, data, settings, plural, shape) {
  is_fit <- inherits(x, c("riata", "riata_model", "riata_models"))
  request <- if (is_fit) request_of(x, settings) else describe_problem(x, y, data, settings)$request
  reply <- bridge(method, seeded(request))
  warn(reply$warnings)
  by_outcome(reply$models, plural, function(fitted) {
    shape(bridge("findings", fitted["state"]), fitted[c("outcome", "state")])
  })
}

# The request that made a fit, with some of its options replaced.
request_of <- function(fit, settings) {
  fits <- if (inherits(fit, "riata_models")) fit else list(fit)
  request <- recall(fits[[1]]$memory) %||% fail("a saved fit holds no training rows; pass the data in its place")
  request$only <- names(fits) %||% request[["only"]]
  options <- describe_options(Filter(Negate(is.null), settings))
  request$options[names(options)] <- options
  request
}

as.data.frame.riata_comparison <- function(x, ...) x$overall

as.data.frame.riata_stability <- function(x, ...) x$terms

print.riata_result <- function(x, ...) {
  cat(bridge("summary", list(state = x$state)))
  invisible(x)
}
