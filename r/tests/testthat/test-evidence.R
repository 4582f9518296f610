# From a fit to a paper.

test_that("with no penalty, fitted values, residuals and ratios are glm's", {
  needs("generics")
  d <- cases()
  theirs <- stats::glm(y ~ age + dose, stats::binomial, d)
  ours <- riata(y ~ age + dose, d, family = binomial, lambda = 1e-9, tol = 1e-10)
  expect_equal(fitted(ours), unname(fitted(theirs)), tolerance = 1e-5)
  expect_equal(residuals(ours), unname(residuals(theirs)), tolerance = 1e-5)
  expect_equal(residuals(ours, "pearson", d[1:9, ]), unname(residuals(theirs, "pearson"))[1:9], tolerance = 1e-5)
  ratios <- generics::tidy(ours, exponentiate = TRUE)
  expect_equal(stats::setNames(ratios$estimate, ratios$term), exp(coef(theirs))[-1], tolerance = 1e-5)
  expect_equal(generics::glance(ours)$nobs, nrow(d))
})

test_that("intervals are found when they are asked for, and change no model", {
  needs("generics")
  d <- cases()
  fit <- function(...) quietly(cv.riata(y ~ ., d, "site", "binomial", nfolds = 3, seed = 1, ...))
  plain <- fit()
  full <- fit(intervals = TRUE)
  expect_equal(coef(plain), coef(full))
  expect_equal(confint(plain), confint(full))
  expect_false("conf.low" %in% names(generics::tidy(plain)))
  expect_equal(generics::tidy(plain, conf.int = TRUE), generics::tidy(full))
  expect_equal(generics::tidy(full)$conf.low, unname(confint(full)[, 1]))
  expect_gt(confint(full, "dose in west")[1], 0)
  expect_error(confint(full, "height"), "no selected effect")
  expect_error(confint(full, level = 0.9), "level 0.95")
  expect_error(confint(unserialize(serialize(plain, NULL))), "intervals = TRUE")
  expect_output(print(summary(full)), "odds ratio \\(95% CI\\).*effects differ\\? p = ")
})

test_that("augment adds each row's held-out prediction, which a saved fit leaves out", {
  needs("generics")
  d <- clinic()
  d$y[2] <- NA
  fit <- quietly(cv.riata(y ~ ., d, groups = site, subset = visits < 8, nfolds = 3))
  rows <- generics::augment(fit)
  expect_equal(rows$dose, d$dose[d$visits < 8])
  expect_equal(rows$.resid, rows$y - rows$.fitted)
  expect_setequal(rows$.fold, c(1:3, NA))
  scored <- stats::na.omit(rows[c("y", ".held.out")])
  expect_equal(generics::glance(fit)$value, with(scored, 1 - sum((y - .held.out)^2) / sum((y - mean(y))^2)))
  expect_named(quietly(generics::augment(fit, newdata = d[-7])), c(names(d)[-7], ".fitted"))
  kept <- serialize(fit, NULL, xdr = FALSE)
  expect_length(grepRaw(writeBin(stats::na.omit(rows$.resid)[1], raw()), kept, fixed = TRUE), 0)
  expect_error(fitted(unserialize(kept)), "holds no training rows")
  expect_equal(generics::augment(unserialize(kept), d[d$visits < 8, ])$.resid, rows$.resid)
  expect_equal(riata_validate(unserialize(kept)), riata_validate(fit))
})

test_that("the figures draw what the table holds", {
  d <- cases()
  fit <- quietly(cv.riata(y ~ ., d, "site", "binomial", nfolds = 3, tau = 1))
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  effects <- summary(fit)$effects
  expect_setequal(riata_plot_forest(fit, per = "unit", top = 0, main = "a")$value, effects$ratio)
  west <- effects[effects$group == "west" & effects$feature == "dose", ]
  expect_equal(riata_plot_heatmap(fit)["west", "dose"], west$deviation * west$sd)
  expect_silent(plot(riata_validate(fit)))
  expect_equal(nrow(riata_plot_forest(fit, s = 10)), 0)
  both <- cv.riata(cbind(y, dose) ~ age + visits, d, lambda = 0.001)
  expect_setequal(rownames(plot(both)), c("y", "dose"))
  expect_equal(colnames(fitted(both)), c("y", "dose"))
  expect_match(riata_sql(fit, "rows"), "AS prediction|AS \"prediction\"")
})

test_that("roles that are calls of the data's columns are worked out in new rows", {
  set.seed(1)
  d <- data.frame(x = rnorm(60), days = runif(60, 1, 9), half = rep(1:3, 20))
  d$count <- rpois(60, d$days * exp(d$x / 2))
  fit <- cv.riata(count ~ x, d, family = poisson, offset = log(days), weights = 2 * half, lambda = 0)
  reference <- glm(count ~ x, poisson, d, offset = log(days), weights = 2 * half)
  new <- d[1:30, ]
  expect_equal(predict(fit, new), unname(predict(reference, new)), tolerance = 1e-4)
  expect_equal(predict(fit, transform(new, half = NA)), predict(fit, new))
  scores <- riata_validate(fit, new)$scores
  errors <- abs(new$count - predict(fit, new, type = "response"))
  expect_equal(scores$value[scores$measure == "mae"], weighted.mean(errors, new$half))

  d$share <- rbinom(60, 2 * d$half, plogis(d$x)) / (2 * d$half)
  shares <- cv.riata(share ~ x, d, family = binomial, weights = 2 * half, lambda = 0)
  expect_equal(riata_validate(shares, d)$scores$events[1], sum(2 * d$half * d$share))
})

test_that("a frailty is not taken for a number", {
  d <- data.frame(y = rnorm(20), x = rnorm(20), patient = rep(1:10, 2))
  expect_error(cv.riata(y ~ x + frailty(patient), d), "pass a grouping factor as groups")
})
