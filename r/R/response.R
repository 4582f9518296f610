# Outcomes that take several columns: survival, and counts out of trials.

# The value of a formula's left side. Surv() would turn one of three codes into NA, and refuses words, so such a
# status is taken as it stands.
formula_response <- function(outcome, data, scope) {
  arguments <- surv_arguments(outcome)
  if (length(arguments) < 2) return(eval(outcome, data, scope))
  columns <- lapply(arguments, eval, data, scope)
  status <- columns[[length(columns)]]
  if (is_numbers(status) && length(unique(stats::na.omit(status))) <= 2) return(eval(outcome, data, scope))
  structure(stats::setNames(columns, surv_names(length(columns))), class = c("riata_surv", "data.frame"),
            row.names = seq_along(status))
}

# Outside a formula, all that can be done about that is to stop when y is first worked out.
refuse_blanked_status <- function(y) {
  withCallingHandlers(force(y), warning = function(w) {
    if (startsWith(conditionMessage(w), "Invalid status value")) {
      fail(paste(
        "Surv() takes two codes, and would turn another into NA. For several causes, make the status a factor whose",
        "first level is the censored, and name one cause (event_label =)"
      ))
    }
  })
}

# The times and the status in a call of Surv, or NULL for any other expression.
surv_arguments <- function(outcome) {
  if (!is.call(outcome) || !deparse1(outcome[[1]]) %in% c("Surv", "survival::Surv")) return(NULL)
  arguments <- as.list(match.call(function(time, time2, event, type, origin) NULL, outcome))[-1]
  if (all(names(arguments) %in% c("time", "time2", "event"))) unname(arguments)
}

surv_names <- function(columns) if (columns == 2) c("time", "status") else c("start", "stop", "status")

is_surv <- function(y) inherits(y, c("Surv", "riata_surv"))

# A Cox outcome is a Surv object or, as in glmnet, a matrix with the columns time and status.
describe_survival <- function(y, labels) {
  if (inherits(y, "Surv") && !attr(y, "type") %in% c("right", "counting", "mright", "mcounting")) {
    fail("a Surv outcome must be right-censored, with or without a delayed start")
  }
  states <- attr(y, "states")
  censored <- attr(y, "inputAttributes")$event$levels[1] %||% "censored"
  y <- as.data.frame(if (is.matrix(y)) unclass(y) else y)
  if (!is.null(states)) y$status <- c(censored, states)[y$status + 1]
  if (setequal(names(y), surv_names(ncol(y)))) y <- y[surv_names(ncol(y))]
  if (!ncol(y) %in% 2:3) fail("a Cox outcome must have the columns time and status, or start, stop and status")
  roles <- utils::tail(c("entry", "y", "event"), ncol(y))
  if (length(labels) != ncol(y)) labels <- names(y)
  stats::setNames(Map(describe_role, y, roles, labels), roles)
}

# The label of the event, where Surv(time, censored == 0) has said which rows are events, whatever its words suggest.
stated_event <- function(y, outcome) {
  if (!inherits(y, "Surv") || !is.call(outcome) || !is.null(attr(y, "states"))) return(NULL)
  status <- outcome[[length(outcome)]]
  if (is.call(status) && !deparse1(status[[1]]) %in% c("$", "[[", "[")) "1"
}

# Two columns are counts of the two labels, unless they could be two outcomes of 0 and 1 and the formula does not
# work one out from the other.
is_count_pair <- function(y, outcome) {
  if (NCOL(y) != 2 || !is_numbers(y <- as.matrix(y))) return(FALSE)
  derived <- length(outcome) == 3 && any(all.vars(outcome[[2]]) %in% all.vars(outcome[[3]]))
  derived || !all(y %in% c(0, 1, NA)) || all(rowSums(y) == 1, na.rm = TRUE)
}

# Which of a pair of counts is the event's: the one named, the first in a formula as in glm, or else the second
# as in glmnet.
event_column <- function(y, label, in_formula) {
  if (!is.null(label)) {
    column <- match(label, colnames(y), match(label, 1:2))
    return(if (is.na(column)) fail("event_label must name one of the two columns of y") else column)
  }
  if (in_formula) return(1)
  message("The second column of y counts the events, as in glmnet. event_label = 1 takes the first.")
  2
}

# The events in each row, and the trials. Shares that sum to 1 are of one trial, which weights can multiply.
describe_counts <- function(y, event) {
  y <- as.matrix(y)
  name <- colnames(y)[event]
  list(y = describe_role(y[, event], "y", if (isTRUE(nzchar(name))) name), trials = describe_role(rowSums(y), "trials"))
}

# As in glm, the weights of a binomial outcome of proportions are their trials.
with_trials <- function(roles, y, family, given = roles) {
  shares <- identical(family, "binomial") && NCOL(y) == 1 && is.numeric(y) && any(y > 0 & y < 1, na.rm = TRUE)
  if (shares && is.null(given[["trials"]])) roles[c("trials", "weights")] <- list(roles[["weights"]], NULL)
  roles
}
