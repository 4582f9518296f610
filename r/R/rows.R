# What a model makes of each row, and of them all: fitted values, residuals and validation.

# The fitted values and residuals of the training rows or, if there are any, of new ones.
row_fits <- function(model, newdata = NULL, y = NULL, ...) {
  if (!is.null(newdata)) return(bridge("residuals", describe_observed(model, newdata, y, ...)))
  refuse_others(...)
  kept <- recall(model[["row_fits"]])
  if (!is.null(kept)) return(kept)
  if (is.null(recall(model$memory))) fail("a saved fit holds no training rows; pass them as newdata")
  recall(fitted_again(model, held_out = TRUE)$row_fits)
}

as_missing <- function(values) if (is.double(values)) replace(values, is.nan(values), NA) else values

fitted_values <- function(model, rows, type, held_out) {
  if (held_out && is.null(rows[["held_out"]])) fail("no row was held out of this model: it was not cross-validated")
  if (is.null(rows$classes)) {
    parts <- if (held_out) c(response = "held_out", link = "held_out_link") else c(response = "fitted", link = "link")
    return(as_missing(rows[[parts[[type]]]]))
  }
  if (type == "link") fail("a multinomial fit keeps its rows' probabilities; use predict for their links")
  as_missing(`colnames<-`(do.call(cbind, if (held_out) rows$held_out_classes else rows$classes), model$labels))
}

fitted.riata_model <- function(object, type = c("response", "link"), held_out = FALSE, s = NULL, ...) {
  refuse_others(...)
  model <- riata_model(object, s)
  fitted_values(model, row_fits(model), match.arg(type), held_out)
}

# The default is that of glm, or of coxph.
residual_values <- function(model, rows, type) {
  usual <- if (has_events(model$family)) "martingale" else if (is.null(rows$deviance)) "response" else "deviance"
  type <- match.arg(type %||% usual, c("deviance", "pearson", "response", if (has_events(model$family)) "martingale"))
  values <- rows[[if (type %in% c("response", "martingale")) "residuals" else type]]
  as_missing(values %||% fail(sprintf("a %s fit has no %s residuals", model$family, type)))
}

residuals.riata_model <- function(object, type = NULL, newdata = NULL, y = NULL, s = NULL, ...) {
  model <- riata_model(object, s)
  residual_values(model, row_fits(model, newdata, y, ...), type)
}

fitted.riata_models <- function(object, ...) by_column(lapply(object, stats::fitted, ...))

residuals.riata_models <- function(object, ...) by_column(lapply(object, stats::residuals, ...))

by_column <- function(each) if (is.matrix(each[[1]])) each else do.call(cbind, each)

# nolint start: object_name_linter.
augment.riata_model <- function(x, data = NULL, newdata = NULL, type.predict = c("response", "link"),
                                type.residuals = NULL, s = NULL, ...) {
  model <- riata_model(x, s)
  type <- match.arg(type.predict)
  outcome_columns <- model$terms[["response_columns"]] %||% model$outcome
  if (!is.null(newdata) && !all(outcome_columns %in% colnames(newdata))) {
    return(with_columns(newdata, list(.fitted = predict(model, newdata, type = type, ...))))
  }
  # A saved fit has only the rows that it is given.
  if (is.null(recall(model$memory))) newdata <- newdata %||% data
  rows <- row_fits(model, newdata, ...)
  added <- list(.fitted = fitted_values(model, rows, type, FALSE))
  added$.resid <- residual_values(model, rows, type.residuals)
  if (!is.null(rows[["held_out"]])) {
    added$.held.out <- fitted_values(model, rows, type, TRUE)
    added$.fold <- replace(rows$fold + 1L, rows$fold < 0, NA)
  }
  with_columns(newdata %||% data %||% training_table(model), added)
}

augment.riata_models <- function(x, ...) as_tidy(stacked(x, augment.riata_model, ...))
# nolint end

# The data frame that a model was fitted to, if it was one.
training_table <- function(model) {
  table <- recall(model[["table"]])
  if (is.null(table$rows)) table$data else table$data[table$rows, , drop = FALSE]
}

with_columns <- function(data, added) {
  added <- data.frame(added, check.names = FALSE)
  if (!is.data.frame(data)) return(as_tidy(added))
  if (nrow(data) != nrow(added)) fail(sprintf("data has %d rows, but the fit had %d", nrow(data), nrow(added)))
  as_tidy(cbind(as.data.frame(data), added))
}

riata_validate <- function(object, newdata = NULL, y = NULL, time = NULL, s = NULL, ...) {
  if (inherits(object, "riata_models")) {
    return(stacked(lapply(object, riata_validate, newdata, y, time, s, ...), as.data.frame))
  }
  model <- riata_model(object, s)
  found <- if (is.null(newdata)) {
    refuse_others(...)
    if (!is.null(time)) fail("the scores from a fit's own folds have one time; pass the rows to score at another")
    bridge("cross_validated", model["state"])
  } else {
    bridge("validate", c(describe_observed(model, newdata, y, ...), list(time = time)))
  }
  tables <- lapply(found[c("scores", "calibration", "roc", "survival")], function(t) list2DF(lapply(t, as_missing)))
  structure(c(tables, list(time = if (found$time > 0) found$time)), class = "riata_validation")
}

as.data.frame.riata_validation <- function(x, ...) x$scores

print.riata_validation <- function(x, digits = 3, ...) {
  overall <- x$scores[x$scores$group == "", names(x$scores) != "group"]
  shown <- Filter(function(values) !all(is.na(values)), overall)
  # Each measure has its own scale, so each cell is rounded alone.
  scores <- setdiff(names(shown), c("measure", "rows", "events"))
  shown[scores] <- lapply(shown[scores], function(values) vapply(values, format, "", digits = digits))
  print(shown, row.names = FALSE)
  if (!is.null(x[["time"]])) cat(sprintf("The Brier score and the calibration are at time %g.\n", x$time))
  invisible(x)
}
