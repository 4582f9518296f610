# Adds groups to a model.

riata_adapt <- function(object, newx, y = NULL, groups = NULL, weights = NULL, newoffset = NULL, event = NULL,
                        entry = NULL, s = NULL, ...) {
  model <- riata_model(object, s)
  fitted <- bridge("adapt", describe_observed(
    model, newx, y, groups = groups, weights = weights, offset = newoffset, event = event, entry = entry, ...
  ))
  warn(fitted$row_warnings)
  adapted <- new_model(fitted, model$terms)
  adapted$adapted <- TRUE
  adapted
}
