# The groups: one column, or several that are nested or crossed.

# The names in district/school + sex as riata spells them, or NULL for an expression of any other kind.
grouping_terms <- function(expression) {
  if (!is.call(expression)) return(if (is.name(expression)) as.character(expression))
  sides <- lapply(expression[-1], grouping_terms)
  if (any(lengths(sides) == 0)) return(NULL)
  operator <- deparse1(expression[[1]])
  if (operator %in% c("~", "(", "+", "*", "c")) return(unname(unlist(sides)))
  if (operator == "/" && all(lengths(sides) == 1)) paste(sides, collapse = "/")
}

# A list with an entry for each grouping, which is a column's name or its values. Its attribute nested marks those
# that lie within the one before.
as_groupings <- function(groups, x, nested = FALSE) {
  if (is.null(groups)) return(NULL)
  if (inherits(groups, "formula")) {
    groups <- grouping_terms(groups) %||% fail("a formula of groups joins columns with / to nest, and + to cross")
  }
  chains <- named_chains(groups, x)
  if (!is.null(chains)) return(structure(as.list(unlist(chains)), nested = nested | sequence(lengths(chains)) > 1))
  if (NCOL(groups) > 1) groups <- as.data.frame(groups)
  parts <- if (is.list(groups) && !inherits(groups, "POSIXlt")) as.list(groups) else list(groups)
  structure(parts, nested = rep(nested, length(parts)))
}

# The columns of each crossed grouping, or NULL unless groups holds their names.
named_chains <- function(groups, x) {
  if (!is.character(groups) || length(groups) > NCOL(x)) return(NULL)
  chains <- lapply(unname(groups), nesting, colnames(x))
  if (length(groups) == 1 || are_names(unlist(chains), x)) chains
}

# The columns of "A/B". A column whose own name has the slash wins.
nesting <- function(name, columns) {
  parts <- strsplit(name, "/", fixed = TRUE)[[1]]
  if (name %in% columns || !any(parts %in% columns)) name else parts
}

describe_groupings <- function(groupings, columns = NULL) {
  if (is.null(groupings)) return(NULL)
  lapply(seq_along(groupings), function(k) {
    name <- names(groupings)[k]
    described <- describe_role(groupings[[k]], "groups", if (isTRUE(nzchar(name))) name, columns)
    c(described, nested = attr(groupings, "nested")[k])
  })
}
