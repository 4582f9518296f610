# The figures for a paper, in base graphics. The riata program chooses and words what they show.

# The lines of margin that some labels take.
lines_for <- function(labels, size) max(graphics::strwidth(labels, "inches", size)) / graphics::par("csi") + 1.2

# Text is made smaller until so many lines of it fit the figure's height, and the labels take half of its width.
text_size <- function(lines, labels) {
  figure <- graphics::par("fin")
  min(0.9, (figure[2] / graphics::par("csi") - 5) / lines, figure[1] / 2 / max(graphics::strwidth(labels, "inches")))
}

plot_nothing <- function(text) {
  graphics::plot.new()
  graphics::text(0.5, 0.5, text)
}

riata_plot_forest <- function(object, features = NULL, top = 25, per = c("sd", "unit"), s = NULL, ...) {
  asked <- list(features = features, top = top, per_sd = match.arg(per) == "sd")
  plot <- bridge("forest", c(models_at(object, s), asked))
  lines <- list2DF(plot$lines)
  if (nrow(lines) == 0) plot_nothing("No effect was selected.") else plot_forest(plot, lines, ...)
  invisible(lines)
}

plot_forest <- function(plot, lines, ...) {
  size <- text_size(nrow(lines), paste(lines$label[which.max(nchar(lines$label))], lines$text))
  above <- if ("main" %in% ...names()) 3 else 1
  old <- graphics::par(mar = c(4.5, lines_for(lines$label, size), above, lines_for(lines$text, size)))
  on.exit(graphics::par(old))
  rows <- rev(seq_len(nrow(lines)))
  none <- if (plot$ratios) 1 else 0
  draw(graphics::plot, list(
    x = range(none, lines[c("value", "lower", "upper")], finite = TRUE), y = range(rows) + c(-0.3, 0.3), type = "n",
    log = if (plot$ratios) "x" else "", xaxt = "n", yaxt = "n", xlab = plot$axis, ylab = "",
    sub = if (any(lines$thin)) "A hollow mark rests on too few rows.", cex.sub = 0.8, mgp = c(2.2, 0.7, 0)
  ), ...)
  graphics::axis(1, as.numeric(plot$ticks), plot$ticks, cex.axis = 0.9, mgp = c(2.2, 0.7, 0))
  colours <- ifelse(lines$common, "black", line_colours(2)[2])
  graphics::abline(v = none, col = "grey70")
  graphics::segments(lines$lower, rows, lines$upper, rows, col = colours)
  graphics::points(lines$value, rows, pch = 22, col = colours, bg = ifelse(lines$thin, "white", colours))
  graphics::mtext(lines$label, 2, 0.5, at = rows, las = 1, cex = size * graphics::par("cex"))
  graphics::mtext(lines$text, 4, 0.5, at = rows, las = 1, cex = size * graphics::par("cex"))
}

riata_plot_heatmap <- function(object, features = NULL, top = 20, s = NULL, ...) {
  plot <- bridge("heat", c(models_at(object, s), list(features = features, top = top)))
  values <- matrix(NA_real_, length(plot$rows), length(plot$columns), dimnames = list(plot$rows, plot$columns))
  values[cbind(plot$cells$row, plot$cells$column) + 1] <- plot$cells$value
  if (all(is.na(values))) {
    plot_nothing(sprintf("There is no %s.", sub(",.*", "", plot$title)))
  } else {
    plot_heatmap(plot, values, ...)
  }
  invisible(values)
}

plot_heatmap <- function(plot, values, ...) {
  size <- text_size(nrow(values) + lines_for(plot$columns, 1), c(plot$rows, plot$columns))
  old <- graphics::par(mar = c(lines_for(plot$columns, size), lines_for(plot$rows, size), 3, 1))
  on.exit(graphics::par(old))
  limit <- max(abs(values), na.rm = TRUE)
  rows <- rev(seq_len(nrow(values)))
  draw(graphics::image, list(
    x = 0:ncol(values) + 0.5, y = 0:nrow(values) + 0.5, z = t(values[rows, , drop = FALSE]), zlim = c(-limit, limit),
    col = grDevices::hcl.colors(51, "Blue-Red 3"), axes = FALSE, xlab = "", ylab = "", main = plot$title,
    cex.main = 0.9, font.main = 1
  ), ...)
  graphics::box()
  cells <- plot$cells
  dark <- abs(cells$value) > 0.6 * limit
  fits <- min(size, 0.9 / max(graphics::strwidth(cells$text)))
  graphics::text(cells$column + 1, rows[cells$row + 1], cells$text, col = ifelse(dark, "white", "black"), cex = fits)
  graphics::mtext(plot$rows, 2, 0.5, at = rows, las = 1, cex = size * graphics::par("cex"))
  graphics::mtext(plot$columns, 1, 0.5, at = seq_len(ncol(values)), las = 2, cex = size * graphics::par("cex"))
}

plot.riata_models <- function(x, ...) riata_plot_heatmap(x, ...)

plot.riata_validation <- function(x, ...) {
  bins <- x$calibration
  if (nrow(bins) == 0) fail("these predictions have no calibration")
  ends <- range(bins[c("predicted", "observed", "lower", "upper")], finite = TRUE)
  what <- if (is.null(x[["time"]])) "" else sprintf(" risk by time %g", x$time)
  draw(graphics::plot, list(
    x = bins$predicted, y = bins$observed, xlim = ends, ylim = ends, pch = 19,
    xlab = paste0("predicted", what), ylab = paste0("observed", what)
  ), ...)
  graphics::abline(0, 1, col = "grey70")
  graphics::segments(bins$predicted, bins$lower, y1 = bins$upper)
  invisible(x)
}
