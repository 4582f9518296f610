# Plots, in base graphics.

line_colours <- function(n) rep_len(grDevices::palette.colors(8, "Okabe-Ito")[c(6, 7, 4, 8, 2, 3, 1)], n)

term_labels <- function(group, feature, class = NULL) {
  paste0(if (!is.null(class)) paste0(class, ": "), ifelse(nzchar(group), paste(feature, "in", group), feature))
}

# Draws with the defaults that the caller's own arguments do not replace.
draw <- function(fun, defaults, ...) do.call(fun, utils::modifyList(defaults, list(...)))

plot.riata <- function(x, top = 50, ...) {
  labels <- bridge("effects", x$flat["state"])
  features <- x$flat$features
  last <- x$beta[, length(x$lambda), drop = FALSE]
  sizes <- abs(last@x) * labels$scales[last@i %% features + 1]
  index <- last@i[utils::head(order(-sizes), top)]
  if (length(index) == 0) index <- 0
  at <- row_parts(x$flat, index)
  feature <- at$feature + 1
  group <- c("", labels$groups)[at$block + 1]
  named <- seq_len(min(7, length(index)))
  colours <- replace(rep("grey75", length(index)), named, line_colours(length(named)))
  lines <- t(as.matrix(x$beta[index + 1, , drop = FALSE]) * labels$scales[feature])
  style <- 1 + nzchar(group)
  draw(graphics::matplot, list(
    x = x$lambda, y = lines, type = "l", log = "x", col = colours, lty = style,
    xlab = "lambda", ylab = "standardised coefficient"
  ), ...)
  legend <- term_labels(group, labels$features[feature], labels$classes[at$class + 1])[named]
  graphics::legend("topright", legend, col = colours[named], lty = style[named], bty = "n", cex = 0.8)
  invisible(x)
}

plot.riata_model <- function(x, ...) {
  points <- x[["cv"]] %||% fail("the model was not cross-validated, so it has no curves to plot")
  name <- if (is.null(points[["taus"]])) paste("tau", points$tau) else paste("taus", points$taus)
  name <- paste0(name, ifelse(points$relaxation > 0, paste(", relaxed", points$relaxation), ""))
  folds <- points[["folds"]] %||% numeric(nrow(points)) # a fit saved by the first release has none
  name <- paste0(name, ifelse(folds > 0, sprintf(", on %d folds", folds), ""))
  styles <- 1 + (folds[!duplicated(name)] > 0)
  curves <- split(points, factor(name, unique(name)))
  colours <- line_colours(length(curves))
  draw(graphics::plot, list(
    x = range(points$lambda), y = range(points$mean - points$se, points$mean + points$se, finite = TRUE),
    type = "n", log = "x", xlab = "lambda", ylab = paste("cross-validated", x$score)
  ), ...)
  for (k in seq_along(curves)) {
    curve <- curves[[k]]
    band <- c(curve$mean - curve$se, rev(curve$mean + curve$se))
    shade <- grDevices::adjustcolor(colours[k], 0.12)
    graphics::polygon(c(curve$lambda, rev(curve$lambda)), band, col = shade, border = NA)
    graphics::lines(curve$lambda, curve$mean, col = colours[k], lty = styles[k])
  }
  graphics::abline(v = c(x$lambda.min, x$lambda.1se), lty = 3)
  graphics::legend("topleft", names(curves), col = colours, lty = styles, bty = "n", cex = 0.8)
  invisible(x)
}

riata_plot_curves <- function(object, features = NULL, top = 6, s = NULL, ...) {
  model <- riata_model(object, s)
  features <- features %||% utils::head(bridge("curved", model["state"]), top)
  if (length(features) == 0) fail("the model has no curves; fit it with smooth or blend = TRUE")
  tables <- lapply(features, riata_curve, object = model)
  if (!is.null(tables[[1]][["class"]])) tables <- do.call(c, lapply(tables, function(t) split(t, t$class)))
  if (length(tables) > 1) {
    old <- graphics::par(mfrow = rev(grDevices::n2mfrow(length(tables))), mar = c(4, 4, 1, 1))
    on.exit(graphics::par(old))
  }
  limits <- range(unlist(lapply(tables, `[`, c("common", "total"))))
  for (heights in tables) plot_curve(heights, limits, ...)
  invisible(object)
}

plot_curve <- function(heights, limits, ...) {
  groups <- split(heights, factor(heights$group, unique(heights$group)))
  common <- groups[[1]]
  distances <- vapply(groups, function(own) sum(own$deviation^2), 0)
  deviating <- groups[utils::head(order(-distances), sum(distances > 0))]
  named <- seq_len(min(6, length(deviating)))
  colours <- replace(rep("grey80", length(deviating)), named, line_colours(length(named)))
  draw(graphics::plot, list(
    x = common$value, y = common$common, type = "n", ylim = limits, ylab = "contribution",
    xlab = term_labels("", common$feature[1], common[["class"]][1])
  ), ...)
  for (k in rev(seq_along(deviating))) graphics::lines(common$value, deviating[[k]]$total, col = colours[k])
  graphics::lines(common$value, common$common, lwd = 3)
  if (length(named) == 0) return()
  graphics::legend(
    "topleft", c("common", names(deviating)[named]),
    col = c("black", colours[named]), lwd = c(3, rep(1, length(named))), bty = "n", cex = 0.8
  )
}

plot.riata_comparison <- function(x, ...) {
  scores <- x$overall[rev(seq_len(nrow(x$overall))), ]
  low <- scores$mean - scores$se
  high <- scores$mean + scores$se
  draw(graphics::dotchart, list(
    x = scores$mean, labels = scores$method, xlim = range(low, high), pch = 19, xlab = paste("held-out", x$score)
  ), ...)
  graphics::segments(low, seq_along(low), high)
  invisible(x)
}

plot.riata_stability <- function(x, top = 25, ...) {
  if (nrow(x$terms) == 0) fail("no term was ever selected, so there is nothing to plot")
  terms <- x$terms[rev(seq_len(min(top, nrow(x$terms)))), ]
  draw(graphics::dotchart, list(
    x = terms[["clear"]] %||% terms$frequency, # an older result has only the second
    labels = term_labels(terms$group, terms$feature, terms[["class"]]), xlim = c(0, 1),
    pch = ifelse(terms$stable, 19, 1), xlab = "how often it is selected, and clear of noise"
  ), ...)
  graphics::abline(v = x$threshold, lty = 3)
  invisible(x)
}
