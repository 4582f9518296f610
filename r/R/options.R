# Puts a call's options in the form that the riata program reads.

# glmnet's names for the options that riata calls something else.
option_names <- c(
  lambda = "lambdas", nlambda = "path_length", lambda.min.ratio = "min_ratio", penalty.factor = "penalty_factors",
  nfolds = "folds", foldid = "fold", type.measure = "score", maxit = "max_iterations",
  lower.limits = "lower_limits", upper.limits = "upper_limits"
)

# A family may also be given as for glm, with its usual link.
family_name <- function(family) {
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) return(family)
  if (!identical(family$link, unname(c(gaussian = "identity", binomial = "logit", poisson = "log")[family$family]))) {
    fail(sprintf("riata does not fit the %s family with the %s link", family$family, family$link))
  }
  family$family
}

# Numbers, logical values or a factor's values as riata spells them among labels.
as_labels <- function(values) {
  spell <- function(v) if (is.numeric(v)) sprintf("%.15g", as.double(v)) else as.character(v)
  unlist(lapply(as.list(values), spell))
}

# The options that hold labels, or values by label, in the form that riata reads.
with_labels <- function(options) {
  for (name in intersect(names(options), c("missing", "literal", "event_label"))) {
    options[[name]] <- as_labels(options[[name]])
  }
  for (name in intersect(names(options), c("group_weights", "by_group", "sets", "reference"))) {
    values <- unname(options[[name]])
    if (name == "reference") values <- as_labels(values)
    options[[name]] <- list(keys = names(options[[name]]), values = if (name == "sets") as.list(values) else values)
  }
  options
}

# As in glmnet, exclude holds the numbers of columns. It may also hold their names, or a flag for each.
with_excluded <- function(options) {
  columns <- options[["exclude"]]
  if (!is_numbers(columns)) return(options)
  options$exclude <- NULL
  options$exclude_at <- if (is.logical(columns)) which(columns) else columns
  options
}

# A tau or a rho with names is given by grouping, and limits with names by column.
with_keys <- function(options) {
  keyed <- function(values, shape) list(keys = names(values), values = shape(unname(values)))
  if (!is.null(names(options[["tau"]]))) options[c("taus_by", "tau")] <- list(keyed(options$tau, as.list), NULL)
  if (!is.null(names(options[["rho"]]))) options[c("rho_by", "rho")] <- list(keyed(options$rho, unlist), NULL)
  for (name in intersect(names(options), c("lower_limits", "upper_limits"))) {
    options[[name]] <- keyed(options[[name]], unlist)
  }
  options
}

describe_options <- function(options) {
  if (!all(nzchar(names(options)))) fail("every option must be named")
  options$family <- family_name(options[["family"]])
  if (identical(options[["score"]], "default")) options$score <- NULL
  options$radius_groups <- if (length(options[["radii"]]) > 1) names(options[["radii"]])[-1]
  plain <- vapply(options, function(value) is.null(value) || is.atomic(value) || identical(class(value), "list"), NA)
  if (!all(plain)) fail(sprintf("%s must be a number or text", names(options)[!plain][1]))
  if (identical(options[["score"]], "C")) options$score <- "cindex"
  options <- with_keys(with_excluded(with_labels(options)))
  if (!is.null(options[["type_multinomial"]])) {
    options$together <- match.arg(options$type_multinomial, c("ungrouped", "grouped")) == "grouped"
    options$type_multinomial <- NULL
  }
  factors <- options[["penalty_factors"]]
  if (!is.null(names(factors))) {
    options$factors <- list(match = names(factors), factor = unname(factors))
    options$penalty_factors <- NULL
  }
  options
}
