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
