# Reads the arguments of a function that fits.

# Every argument of the call whose frame this is, but x, y and data, under riata's names. Beside a formula, those
# that give a value for each row are looked up in the data first, as lm does.
call_settings <- function(frame) {
  named <- setdiff(ls(frame), c("x", "y", "data"))
  dots <- as.list(substitute(list(...), frame))[-1]
  written <- c(lapply(named, function(name) eval(call("substitute", as.name(name)), frame)), dots)
  promised <- lapply(c(named, sprintf("..%d", seq_along(dots))), as.name)
  keys <- c(named, names(dots) %||% character(length(dots)))
  known <- match(keys, names(option_names), 0L)
  keys[known > 0] <- option_names[known]
  keys <- chartr(".", "_", keys)
  data <- if (inherits(frame$x, "formula")) frame$data %||% frame$y
  settings <- Map(function(key, expression, promise) {
    in_data <- key %in% c(role_names, "subset") && any(free_names(expression) %in% names(data))
    if (!in_data) return(eval(promise, frame))
    if (is.name(expression) && key != "subset") return(as.character(expression))
    if (key == "groups" && !is.null(grouping_terms(expression))) return(grouping_terms(expression))
    eval(expression, without_integer64(as.data.frame(data)), environment(frame$x))
  }, keys, written, promised)
  structure(settings, names = keys, written = lasting_calls(stats::setNames(written, keys), names(data)))
}

# The roles that can be worked out for new rows too: calls of the data's columns alone.
lasting_calls <- function(written, columns) {
  of_columns <- function(e) is.call(e) && length(all.vars(e)) > 0 && all(all.vars(e) %in% columns)
  Filter(of_columns, written[names(written) %in% c("offset", "weights", "trials", "strata")])
}

# The variables that an expression looks up: in d$site, only d.
free_names <- function(expression) {
  if (is.name(expression)) return(as.character(expression))
  if (!is.call(expression)) return(NULL)
  picks <- deparse1(expression[[1]]) %in% c("$", "@")
  unlist(lapply(as.list(expression)[if (picks) 2 else -1], free_names))
}

# The rows that subset picks from x. A row for which it is NA is left out, as in lm.
subset_rows <- function(subset, x) {
  all <- NROW(x)
  if (is.logical(subset)) {
    check_length(subset, "subset", all)
    return(which(subset))
  }
  if (is.character(subset)) subset <- match(subset, rownames(x), all + 1)
  if (!is_numbers(subset) || any(subset > all, na.rm = TRUE)) fail("subset must be logical, or pick rows of the data")
  seq_len(all)[subset[!is.na(subset)]]
}

check_length <- function(values, what, rows) {
  if (NROW(values) != rows) fail(sprintf("%s has %d values, but the data have %d rows", what, NROW(values), rows))
}

# The features, outcome and roles in some rows, or in all if that is NULL.
subset_parts <- function(parts, rows) {
  if (is.null(rows)) return(parts)
  all <- parts$x
  take <- function(values, what) {
    if (is.null(values) || are_names(values, all)) return(values)
    check_length(values, what, NROW(all))
    if (length(dim(values)) == 2) values[rows, , drop = FALSE] else values[rows]
  }
  parts[c("x", "y")] <- list(take(parts$x, "x"), take(parts$y, "y"))
  parts$roles <- Map(function(values, what) {
    if (what == "groups" && !is.null(values)) replace(values, TRUE, lapply(values, take, what)) else take(values, what)
  }, parts$roles, names(parts$roles))
  parts
}
