# The table of effects, of one model or of many: summary, confint, and broom's tidy and glance.

# The part of a request that names a fit's models at s. With intervals, each gets them if it lacks them.
models_at <- function(object, s, intervals = FALSE) {
  one <- function(fit) if (intervals) with_intervals(riata_model(fit, s)) else riata_model(fit, s)
  if (inherits(object, "riata_models")) states(lapply(object, one)) else one(object)["state"]
}

# Intervals do not change a model, so one that lacks them is fitted again while its rows are at hand.
with_intervals <- function(model) {
  if ("lower" %in% names(bridge("tidy", model["state"]))) return(model)
  if (is.null(recall(model$memory))) fail("the model has no intervals, and holds no rows; fit it with intervals = TRUE")
  fitted_again(model, intervals = TRUE)
}

fitted_again <- function(model, ...) {
  request <- recall(model$memory)
  whole <- !is.null(model[["cv"]]) || isTRUE(request$options[["constrained"]])
  if (whole) refit(model, request, ...) else solve_model(model, model$lambda, ...)
}

check_level <- function(level) if (!identical(level, 0.95)) fail("riata's intervals are at the level 0.95")

summary.riata_model <- function(object, s = NULL, features = NULL, top = NULL, ...) {
  refuse_others(...)
  models <- models_at(object, s)
  paper <- bridge("paper", c(models, list(features = features, top = top)))
  table <- list2DF(stats::setNames(paper$columns, paper$headers))
  effects <- list2DF(bridge("tidy", models))
  structure(list(title = paper$title, table = table, notes = paper$notes, effects = effects), class = "summary.riata")
}

print.summary.riata <- function(x, ...) {
  writeLines(c(strwrap(x$title), ""))
  columns <- Map(function(header, cells) format(c(header, cells)), names(x$table), x$table)
  writeLines(if (nrow(x$table) == 0) "No effect was selected." else do.call(paste, c(unname(columns), sep = "  ")))
  writeLines(c("", strwrap(x$notes, exdent = 2)))
  invisible(x)
}

as.data.frame.summary.riata <- function(x, ...) x$table

confint.riata_model <- function(object, parm, level = 0.95, s = NULL, ...) {
  refuse_others(...)
  check_level(level)
  effects <- bridge("tidy", models_at(object, s, intervals = TRUE))
  labels <- term_labels(effects$group, effects$feature, effects[["class"]])
  if (!is.null(effects[["outcome"]])) labels <- sprintf("%s: %s", effects$outcome, labels)
  ends <- matrix(c(effects$lower, effects$upper), ncol = 2, dimnames = list(labels, c("2.5 %", "97.5 %")))
  if (missing(parm)) return(ends)
  unknown <- if (is.character(parm)) setdiff(parm, labels)
  if (length(unknown) > 0) fail(sprintf("\"%s\" is no selected effect, so it has no interval", unknown[1]))
  ends[parm, , drop = FALSE]
}

# nolint start: object_name_linter.
tidy.riata_model <- function(x, conf.int = NULL, conf.level = 0.95, exponentiate = FALSE, s = NULL, ...) {
  check_level(conf.level)
  effects <- list2DF(bridge("tidy", models_at(x, s, isTRUE(conf.int))))
  if (isFALSE(conf.int)) effects <- effects[!grepl("lower$|upper$|^debiased$", names(effects))]
  if (exponentiate) {
    if (is.null(effects[["ratio"]])) fail("the effects of a gaussian fit are no ratios, so exponentiate has no meaning")
    logs <- intersect(names(effects), c("estimate", "debiased", "lower", "upper", "per_sd", "per_sd_lower",
                                        "per_sd_upper", "common", "deviation", "inherited"))
    effects[logs] <- exp(effects[logs])
  }
  effects <- renamed(effects[!startsWith(names(effects), "ratio")], c(
    term = "feature", conf.low = "lower", conf.high = "upper", per.sd = "per_sd", per.sd.low = "per_sd_lower",
    per.sd.high = "per_sd_upper"
  ))
  first <- intersect(c("outcome", "class", "term", "group", "estimate", "conf.low", "conf.high"), names(effects))
  as_tidy(effects[union(first, names(effects))])
}

glance.riata_model <- function(x, s = NULL, ...) {
  overview <- list2DF(bridge("glance", models_at(x, s)))
  as_tidy(renamed(overview, c(nobs = "rows", conf.low = "lower", conf.high = "upper", p.value = "p_value")))
}
# nolint end

tidy_table <- function(x, ...) as_tidy(as.data.frame(x))

renamed <- function(table, old_by_new) {
  at <- match(names(table), old_by_new, 0)
  names(table)[at > 0] <- names(old_by_new)[at]
  table
}

# broom's tables are tibbles, with NA for what is missing. Without the package tibble they act as data frames.
as_tidy <- function(table) {
  table[] <- lapply(table, as_missing)
  structure(table, row.names = c(NA, -nrow(table)), class = c("tbl_df", "tbl", "data.frame"))
}
