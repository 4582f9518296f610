# A formula picks and transforms columns. It makes no model matrix: categories and missing values are
# left to the riata program, so that one data set gives one model in every language.

# written holds the calls that gave some of the roles, such as log(days).
formula_parts <- function(formula, data, roles, written) {
  if (length(formula) != 3) fail("the formula needs an outcome on its left side")
  if (!is.data.frame(data)) fail("a formula needs a data frame as data")
  data <- without_integer64(as.data.frame(data))
  outcome <- formula[[2]]
  specials <- split_specials(formula[[3]])
  formula[[3]] <- specials$rest %||% fail("the formula has no features")
  roles <- with_specials(roles, specials$roles, data, environment(formula))
  # A role that names a column is handed over with that name, and is no feature.
  is_named <- function(role) is.character(role) && length(role) == 1 && role %in% names(data)
  groups <- named_groupings(roles[["groups"]], data)
  named <- unlist(Filter(is_named, roles[names(roles) != "groups"]))
  others <- c(named, unlist(Filter(is_named, groups)), unlist(lapply(specials$roles, all.vars)))
  roles[names(named)] <- lapply(named, function(name) data[name])
  if (!is.null(groups)) roles$groups[] <- lapply(groups, function(part) if (is_named(part)) data[part] else part)
  features <- formula_features(formula, data, others)
  for (role in intersect(names(named)[named %in% names(features$x)], c("weights", "offset"))) {
    roles[[role]] <- roles[[role]][[1]] # the formula lists it, so it is a feature too
  }
  if (!is.null(features$offset)) {
    if (!is.null(roles$offset)) fail("give the offset in the formula or as an argument, not both")
    roles$offset <- features$offset
  }
  # New rows' outcomes and roles are worked out in the same way.
  derived <- list(response = if (is.call(outcome)) outcome, roles = c(Filter(is.call, specials$roles), written))
  if (any(lengths(derived) > 0)) {
    features$terms <- c(features$terms, derived, list(response_columns = intersect(all.vars(outcome), names(data))))
    features$terms$scope <- features$terms[["scope"]] %||% remember(environment(formula))
  }
  y <- formula_response(outcome, data, environment(formula))
  list(x = features$x, terms = features$terms, roles = roles, y = y, response = outcome)
}

with_specials <- function(roles, specials, data, scope) {
  for (role in names(specials)) {
    if (!is.null(roles[[role]])) fail(sprintf("give %s in the formula or as an argument, not both", role))
    name <- column_name(specials[[role]])
    roles[[role]] <- if (name %in% names(data)) name else eval(specials[[role]], data, scope)
  }
  roles
}

# groups = d$site is groups = "site".
named_groupings <- function(groupings, data) {
  if (is.null(groupings)) return(NULL)
  lapply(groupings, function(part) {
    copied <- Position(function(values) identical(values, part), data)
    if (is.na(copied)) part else names(data)[copied]
  })
}

# Takes strata() and cluster() out of a formula's right side, as the expressions that give those roles.
split_specials <- function(side) {
  head <- if (is.call(side)) sub("^survival::", "", deparse1(side[[1]])) else ""
  if (head %in% c("strata", "cluster")) {
    return(list(roles = stats::setNames(list(Reduce(pasted, as.list(side)[-1])), head)))
  }
  if (!head %in% c("+", "-") || length(side) != 3) return(list(rest = side, roles = list()))
  left <- split_specials(side[[2]])
  right <- if (head == "+") split_specials(side[[3]]) else list(rest = side[[3]])
  for (role in names(right$roles)) left$roles[[role]] <- Reduce(pasted, c(left$roles[[role]], right$roles[[role]]))
  rest <- c(left$rest, right$rest)
  list(rest = if (length(rest) == 2) as.call(c(side[[1]], rest)) else rest[[1]], roles = left$roles)
}

pasted <- function(first, second) bquote(paste(.(first), .(second), sep = ", "))

formula_features <- function(formula, data, role_columns) {
  others <- data[!names(data) %in% c(all.vars(formula[[2]]), role_columns)]
  # terms() would take minutes over the columns of an expression matrix.
  if (identical(formula[[3]], quote(.))) return(list(x = others))
  terms <- stats::terms(formula[-2], data = others)
  if (attr(terms, "intercept") == 0) fail("the formula drops the intercept; pass intercept = FALSE for that")
  variables <- as.list(attr(terms, "variables"))[-1]
  heads <- vapply(Filter(is.call, variables), function(v) sub(".*::", "", deparse1(v[[1]])), "")
  if (any(heads %in% c("strata", "cluster", "|", "||") | grepl("^frailty($|[.])", heads))) {
    fail("pass a grouping factor as groups, not in the formula; strata() and cluster() must be terms of their own")
  }
  point_to_smooth(Filter(is.call, variables)[heads %in% c("ns", "bs", "poly", "pspline", "rcs")], names(data))
  members <- matrix(attr(terms, "factors"), length(variables))
  alone <- rowSums(members[, attr(terms, "order") == 1, drop = FALSE]) > 0
  frame <- stats::model.frame(terms, data, na.action = stats::na.pass)
  # predvars holds what poly() and scale() learnt from these rows.
  calls <- stats::setNames(as.list(attr(attr(frame, "terms"), "predvars"))[-1], names(frame))
  products <- unlist(lapply(which(attr(terms, "order") > 1), function(k) interaction_calls(members[, k], frame, calls)))
  x <- frame[alone]
  x[names(products)] <- lapply(products, eval, data, environment(formula))
  recipe <- list(
    features = c(calls[alone & vapply(calls, is.call, logical(1))], products), offsets = calls[attr(terms, "offset")],
    scope = remember(environment(formula)) # it may hold the training rows
  )
  recipe$columns <- intersect(unlist(lapply(c(recipe$features, recipe$offsets), all.vars)), names(data))
  needed <- length(recipe$features) + length(recipe$offsets) > 0
  list(x = x, offset = stats::model.offset(frame), terms = if (needed) recipe)
}

point_to_smooth <- function(bases, columns) {
  curved <- intersect(unlist(lapply(bases, all.vars)), columns)
  if (length(curved) == 0) return()
  warn(sprintf(
    "The columns of %s are selected one by one, and only R can make them for new rows. %s %s.", deparse1(bases[[1]]),
    "For a curve that is selected whole, plotted and saved with the model, use the plain column and smooth =",
    deparse1(curved)
  ))
}

# The calls that make an interaction's columns, by name. membership is its column of the terms' factors.
interaction_calls <- function(membership, frame, calls) {
  factors <- lapply(which(membership > 0), function(k) {
    factor_calls(frame[[k]], calls[[k]], names(frame)[k], has_margin = membership[k] == 1)
  })
  Reduce(function(left, right) {
    pairs <- expand.grid(left = names(left), right = names(right), stringsAsFactors = FALSE)
    products <- Map(function(a, b) bquote(1 * .(a) * .(b)), left[pairs$left], right[pairs$right])
    stats::setNames(products, paste(pairs$left, pairs$right, sep = ":"))
  }, factors)
}

# One variable's numeric columns. As in a main effect, a category has one for each level, or one for two.
factor_calls <- function(values, variable, name, has_margin) {
  if (is.matrix(values)) {
    columns <- seq_len(ncol(values))
    return(stats::setNames(lapply(columns, function(j) bquote(.(variable)[, .(j)])), paste0(name, columns)))
  }
  if (is_numbers(values)) return(stats::setNames(list(variable), name))
  if (!is.factor(values) && !is.character(values)) {
    fail(sprintf("%s holds %s values; turn them into numbers or text", name, class(values)[1]))
  }
  labels <- sort(setdiff(as.character(values), c(NA, "")), method = "radix")
  if (has_margin && length(labels) == 2) labels <- labels[2]
  stats::setNames(lapply(labels, function(label) bquote(.(variable) %in% .(label))), paste0(name, "=", labels))
}

# The values of a formula's calls in new rows, which must have the given columns.
formula_values <- function(calls, terms, newx, columns) {
  check_columns(newx, columns)
  lapply(calls, eval, without_integer64(as.data.frame(newx)), formula_scope(terms))
}

formula_scope <- function(terms) recall(terms$scope) %||% globalenv()

# R would look for a column that is absent among the user's variables.
check_columns <- function(newx, columns) {
  absent <- setdiff(columns, colnames(newx))
  if (length(absent) > 0) fail(sprintf("there is no column \"%s\"", absent[1]))
}

new_formula_rows <- function(terms, newx) {
  newx <- without_integer64(as.data.frame(newx))
  values <- function(calls) formula_values(calls, terms, newx, terms[["columns"]])
  offset <- Reduce(`+`, values(terms$offsets))
  features <- values(terms$features)
  for (name in names(features)) newx[[name]] <- features[[name]]
  list(x = newx, offset = offset)
}
