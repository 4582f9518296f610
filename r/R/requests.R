# The requests of the methods that fit a model, and of those that apply one.

role_names <- c("groups", "weights", "offset", "event", "entry", "trials", "strata", "fold", "cluster", "id")

has_events <- function(family) identical(family, "cox")

# The request of a method that fits. Beside it are the terms that make new rows, and the rows that were picked.
describe_problem <- function(x, y, data, settings) {
  refuse_blanked_status(y)
  given <- settings[names(settings) %in% role_names]
  options <- describe_options(settings[!names(settings) %in% c(role_names, "subset", "nested")])
  in_formula <- inherits(x, "formula")
  table <- if (in_formula) data %||% y else x
  given$groups <- as_groupings(given[["groups"]], table, isTRUE(settings[["nested"]]))
  written <- attr(settings, "written")
  parts <- if (in_formula) formula_parts(x, table, given, written) else list(x = x, y = y, roles = given)
  if (is.null(parts$y)) fail("y is missing")
  options$event_label <- options[["event_label"]] %||% stated_event(parts$y, parts$response)
  if (is_surv(parts$y)) options$family <- options[["family"]] %||% "cox"
  paired <- identical(options[["family"]], "binomial") && is_count_pair(parts$y, parts$response)
  survival <- has_events(options[["family"]]) && NCOL(parts$y) > 1
  rows <- if (!is.null(settings[["subset"]])) subset_rows(settings$subset, parts$x)
  parts <- subset_parts(parts, rows)
  roles <- describe_roles(with_trials(parts$roles, parts$y, options[["family"]]))
  if (length(parts$terms$roles) > 0) {
    parts$terms$roles <- Filter(is.call, with_trials(parts$terms$roles, parts$y, options[["family"]], parts$roles))
  }
  if (paired) {
    parts$terms$event_column <- event_column(parts$y, options[["event_label"]], in_formula)
    options$event_label <- NULL
  }
  outcome <- if (paired) describe_counts(parts$y, parts$terms$event_column)
  if (survival) outcome <- describe_survival(parts$y, vapply(surv_arguments(parts$response), column_name, ""))
  roles[setdiff(names(outcome), "y")] <- outcome[names(outcome) != "y"]
  outcomes <- if (is.null(outcome)) describe_outcomes(parts) else list(outcome$y)
  request <- list(x = describe_matrix(parts$x), y = outcomes, roles = roles, options = options)
  if (in_formula) request$x$frame <- FALSE # the formula has chosen the features
  list(request = request, terms = parts$terms, table = if (is.data.frame(table)) list(data = table, rows = rows))
}

column_name <- function(expression) deparse1(expression, backtick = FALSE)

describe_outcomes <- function(parts) {
  y <- parts$y
  if (NCOL(y) > 1) return(unname(Map(describe_role, as.data.frame(y), "y", names(as.data.frame(y)))))
  if (are_names(y, parts$x)) return(lapply(unname(y), describe_role, "y"))
  list(describe_role(y, "y", if (!is.null(parts$response)) column_name(parts$response)))
}

describe_roles <- function(roles, columns = NULL) {
  others <- roles[names(roles) != "groups"]
  described <- Map(describe_role, others, names(others), list(NULL), list(columns))
  c(if (length(others) > 0) described, list(groups = describe_groupings(roles[["groups"]], columns)))
}

# New rows, with the roles that are given by name.
describe_rows <- function(newx, terms, ...) {
  roles <- list(...)
  if (!all(names(roles) %in% role_names)) do.call(refuse_others, roles[!names(roles) %in% role_names])
  if (length(terms$features) + length(terms$offsets) > 0) {
    parts <- new_formula_rows(terms, newx)
    newx <- parts$x
    roles$offset <- roles[["offset"]] %||% parts$offset
  } else if (is.null(dim(newx)) && is_numbers(newx)) {
    newx <- t(newx) # one row, as x[1, ] gives it
  }
  for (role in setdiff(names(terms$roles), names(Filter(Negate(is.null), roles)))) {
    held <- all(all.vars(terms$roles[[role]]) %in% colnames(newx))
    if (held) roles[[role]] <- formula_values(terms$roles[role], terms, newx, NULL)[[1]]
  }
  roles$groups <- as_groupings(roles[["groups"]], newx)
  list(x = describe_matrix(newx), roles = describe_roles(roles, colnames(newx) %||% character()))
}

# New rows with their outcome. That is y, or else the formula's left side or the outcome's column in those rows.
describe_observed <- function(model, newx, y, ...) {
  request <- c(model["state"], describe_rows(newx, model$terms, ...))
  response <- model$terms[["response"]]
  if (is.null(y) && !is.null(response)) {
    check_columns(newx, model$terms$response_columns)
    y <- formula_response(response, without_integer64(as.data.frame(newx)), formula_scope(model$terms))
  }
  event <- model$terms[["event_column"]]
  outcome <- if (NCOL(y) == 1) {
    list(y = describe_role(y, "y"))
  } else if (has_events(model$family)) {
    describe_survival(y, NULL)
  } else if (!is.null(event)) {
    describe_counts(y, event)
  } else {
    list(y = describe_role(if (model$outcome %in% colnames(y)) y[, model$outcome] else y, "y"))
  }
  request$roles[setdiff(names(outcome), "y")] <- outcome[names(outcome) != "y"]
  c(request, outcome["y"])
}
