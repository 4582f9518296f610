# Describes matrices and data frames to the riata program, which does all the checking and encoding of values.

end_to_end <- function(parts) `class<-`(parts, "riata_columns")

is_numbers <- function(values) {
  (is.numeric(values) || is.logical(values)) && !inherits(values, c("integer64", periods_and_times))
}

# bit64's integers as numbers or, if a double would merge some of them, as labels.
without_integer64 <- function(values) {
  if (is.data.frame(values)) {
    long <- which(vapply(values, inherits, logical(1), "integer64"))
    if (length(long) > 0) values[long] <- lapply(values[long], without_integer64)
  }
  if (!inherits(values, "integer64")) return(values)
  if (!requireNamespace("bit64", quietly = TRUE)) fail("integer64 values need the package bit64")
  numbers <- suppressWarnings(as.double(values)) # it warns of the loss that is looked for next
  if (any(abs(numbers) >= 2^53, na.rm = TRUE)) return(as.character(values))
  structure(numbers, dim = dim(values), dimnames = dimnames(values))
}

# A column's cells, and the type that its class declares.
describe_values <- function(values) {
  values <- without_integer64(values)
  if (inherits(values, c("Date", "POSIXt"))) {
    seconds <- as.double(values) * if (inherits(values, "Date")) 24 * 60 * 60 else 1
    return(list(values = seconds, declared = "date"))
  }
  if (inherits(values, periods_and_times)) return(describe_labels(as.character(values), "date"))
  if (is_numbers(values)) {
    # A copy, since a fit keeps its request, and a data.table changes its columns in place.
    return(list(values = end_to_end(list(unclass(values) + 0)), declared = if (is.logical(values)) "logical"))
  }
  if (is.factor(values)) return(describe_labels(values, "category"))
  if (is.character(values)) return(describe_labels(values, "text"))
  list(declared = if (inherits(values, "difftime")) "duration" else class(values)[1])
}

periods_and_times <- c("hms", "ITime", "yearmon", "yearqtr")

describe_labels <- function(values, declared) {
  labels <- if (is.factor(values)) levels(values) else unique(as.vector(values))
  codes <- if (is.factor(values)) as.integer(values) else match(values, labels)
  codes[is.na(labels)[codes] | is.na(codes)] <- 0L
  list(codes = codes - 1L, levels = replace(labels, is.na(labels), ""), declared = declared)
}

# A role has a value for each row, or is the name of a column.
describe_role <- function(values, what, name = NULL, columns = NULL) {
  if (is.null(values)) return(NULL)
  if (is.character(values) && length(values) == 1 && (is.null(columns) || values %in% columns)) {
    return(list(name = values))
  }
  if (NCOL(values) != 1) fail(sprintf("%s must have one value for each row, but has %d columns", what, NCOL(values)))
  name <- name %||% colnames(values)
  if (is.data.frame(values)) values <- values[[1]]
  c(list(name = name), describe_values(values))
}

# Whether text names columns of x, and is no label for each row.
are_names <- function(values, x) {
  is.character(values) && !anyDuplicated(values) && (length(values) == 1 || any(values %in% colnames(x))) &&
    (length(values) != NROW(x) || all(values %in% colnames(x)))
}

describe_matrix <- function(x) {
  if (is.data.frame(x)) return(describe_frame(x))
  x <- without_integer64(x)
  if (isS4(x) && !inherits(x, "dgCMatrix")) {
    x <- if (methods::is(x, "sparseMatrix")) general_sparse(x) else as.matrix(x)
  }
  if (length(dim(x)) != 2 || !(isS4(x) || is_numbers(x))) {
    fail("x must be a numeric matrix, a sparse matrix or a data frame")
  }
  values <- if (isS4(x)) {
    list(sparse = list(col_start = x@p, row_index = x@i, values = x@x))
  } else {
    list(dense = end_to_end(list(x)))
  }
  c(list(rows = nrow(x), width = ncol(x), names = colnames(x), stem = "V", first = 1L), values)
}

general_sparse <- function(x) Reduce(methods::as, c("CsparseMatrix", "generalMatrix", "dMatrix"), x)

describe_frame <- function(x) {
  if (inherits(x, "data.table")) x <- as.data.frame(x) # a copy, for the same reason as in describe_values
  columns <- spread_matrices(as.list(x))
  numeric <- vapply(columns, is_numbers, logical(1))
  columns[!numeric] <- lapply(columns[!numeric], without_integer64)
  numeric[!numeric] <- vapply(columns[!numeric], is_numbers, logical(1))
  text <- lapply(unname(which(!numeric)), function(k) c(list(position = k - 1L), describe_values(columns[[k]])))
  list(
    rows = nrow(x), width = length(columns), names = names(columns), stem = "V", first = 1L, frame = TRUE,
    dense = end_to_end(columns[numeric]), text = text, logical = which(vapply(columns, is.logical, logical(1))) - 1L
  )
}

# A column that is a matrix, such as poly(age, 2), becomes several, named as model.matrix would.
spread_matrices <- function(columns) {
  if (!any(vapply(columns, is.matrix, logical(1)))) return(columns)
  spread <- Map(function(values, name) {
    if (!is.matrix(values)) return(stats::setNames(list(values), name))
    suffixes <- if (ncol(values) == 1) "" else colnames(values) %||% seq_len(ncol(values))
    stats::setNames(lapply(seq_len(ncol(values)), function(j) values[, j]), paste0(name, suffixes))
  }, columns, names(columns))
  unlist(unname(spread), recursive = FALSE)
}

# A Cox outcome is a Surv object or, as in glmnet, a matrix with the columns time and status.
describe_survival <- function(y, labels) {
  if (inherits(y, "Surv") && !attr(y, "type") %in% c("right", "counting")) {
    fail("a Surv outcome must be right-censored, with or without a delayed start")
  }
  y <- as.data.frame(if (is.matrix(y)) unclass(y) else y)
  if (setequal(names(y), c("time", "status"))) y <- y[c("time", "status")]
  if (!ncol(y) %in% 2:3) fail("a Cox outcome must have the columns time and status, or start, stop and status")
  roles <- utils::tail(c("entry", "y", "event"), ncol(y))
  if (length(labels) != ncol(y)) labels <- names(y)
  stats::setNames(Map(describe_role, y, roles, labels), roles)
}

# glmnet's names for the options that riata calls something else.
option_names <- c(
  lambda = "lambdas", nlambda = "path_length", lambda.min.ratio = "min_ratio", penalty.factor = "penalty_factors",
  nfolds = "folds", foldid = "fold", type.measure = "score", maxit = "max_iterations"
)

role_names <- c("groups", "weights", "offset", "event", "entry", "fold", "cluster", "id")

# A family may also be given as for glm, with its usual link.
family_name <- function(family) {
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) return(family)
  if (!identical(family$link, unname(c(gaussian = "identity", binomial = "logit", poisson = "log")[family$family]))) {
    fail(sprintf("riata does not fit the %s family with the %s link", family$family, family$link))
  }
  family$family
}

# glm and glmnet read two columns as counts of failures and successes; here they would be two outcomes.
refuse_count_pair <- function(y) {
  if (NCOL(y) != 2) return()
  y <- as.matrix(y)
  if (is_numbers(y) && (any(y > 1, na.rm = TRUE) || all(rowSums(y) == 1, na.rm = TRUE))) {
    fail("a binomial outcome cannot be a pair of counts; give a row to each label, with the counts as weights")
  }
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

describe_options <- function(options) {
  if (!all(nzchar(names(options)))) fail("every option must be named")
  options$family <- family_name(options[["family"]])
  if (identical(options[["score"]], "default")) options$score <- NULL
  options$radius_groups <- if (length(options[["radii"]]) > 1) names(options[["radii"]])[-1]
  plain <- vapply(options, function(value) is.null(value) || is.atomic(value) || identical(class(value), "list"), NA)
  if (!all(plain)) fail(sprintf("%s must be a number or text", names(options)[!plain][1]))
  if (identical(options[["score"]], "C")) options$score <- "cindex"
  options <- with_excluded(with_labels(options))
  factors <- options[["penalty_factors"]]
  if (!is.null(names(factors))) {
    options$factors <- list(match = names(factors), factor = unname(factors))
    options$penalty_factors <- NULL
  }
  options
}

# The request of a method that fits, and the terms that make new rows, if x is a formula.
describe_problem <- function(x, y, data, settings) {
  given <- settings[names(settings) %in% role_names]
  options <- describe_options(settings[!names(settings) %in% c(role_names, "subset")])
  parts <- if (inherits(x, "formula")) formula_parts(x, data %||% y, given) else list(x = x, y = y, roles = given)
  if (is.null(parts$y)) fail("y is missing")
  parts <- subset_parts(parts, settings[["subset"]])
  roles <- Map(describe_role, parts$roles, names(parts$roles))
  if (inherits(parts$y, "Surv")) options$family <- options[["family"]] %||% "cox"
  if (has_events(options[["family"]]) && NCOL(parts$y) > 1) {
    survival <- describe_survival(parts$y, parts$survival_labels)
    roles[c("event", "entry")] <- list(survival$event, survival$entry %||% roles$entry)
    outcomes <- list(survival$y)
    options$event_label <- options[["event_label"]] %||% parts$event_label
  } else if (NCOL(parts$y) > 1) {
    outcomes <- unname(Map(describe_role, as.data.frame(parts$y), "y", names(as.data.frame(parts$y))))
  } else if (are_names(parts$y, parts$x)) {
    outcomes <- lapply(unname(parts$y), describe_role, "y")
  } else {
    outcomes <- list(describe_role(parts$y, "y", parts$outcome))
  }
  if (has_classes(options[["family"]])) refuse_count_pair(parts$y)
  request <- list(x = describe_matrix(parts$x), y = outcomes, roles = roles, options = options)
  if (inherits(x, "formula")) request$x$frame <- FALSE # the formula has chosen the features
  list(request = request, terms = parts$terms)
}

describe_rows <- function(newx, groups, newoffset, terms) {
  if (length(terms$features) + length(terms$offsets) > 0) {
    parts <- new_formula_rows(terms, newx)
    newx <- parts$x
    newoffset <- newoffset %||% parts$offset
  } else if (is.null(dim(newx)) && is_numbers(newx)) {
    newx <- t(newx) # one row, as x[1, ] gives it
  }
  columns <- colnames(newx) %||% character()
  roles <- list(groups = groups, offset = newoffset)
  list(x = describe_matrix(newx), roles = Map(describe_role, roles, names(roles), list(NULL), list(columns)))
}

has_events <- function(family) identical(family, "cox")

has_classes <- function(family) identical(family, "binomial")
