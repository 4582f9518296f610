# Survival as it is recorded, against the package survival.

unpenalised <- function(...) riata_model(quietly(riata(..., lambda = 1e-9, tol = 1e-10)))
slopes <- function(fit) coef(fit, type = "common")[-1, 1]

test_that("strata and start-stop rows are coxph's, with a curve for each subject", {
  needs("survival")
  strata <- survival::strata
  d <- transform(survival::heart, transplant = as.numeric(transplant == 1), late = year > 3)
  model <- survival::Surv(start, stop, event) ~ age + transplant + strata(surgery, late)
  theirs <- survival::coxph(model, d)
  ours <- unpenalised(model, d, id = id)
  expect_equal(slopes(ours), coef(theirs), tolerance = 1e-5)
  expect_equal(residuals(ours), unname(residuals(theirs)), tolerance = 0.02)
  subject <- d[d$id == 4, ]
  curve <- summary(survival::survfit(theirs, subject, id = id), times = c(20, 38))$surv
  expect_equal(unname(predict(ours, subject, type = "survival", times = c(20, 38))[2, ]), curve, tolerance = 5e-3)
  scores <- as.data.frame(riata_validate(ours, d))
  expect_equal(scores$value[scores$measure == "cindex"], survival::concordance(theirs)$concordance, tolerance = 1e-4)
})

test_that("a status with several causes needs one named, however it is written", {
  needs("survival")
  d <- survival::pbc[c("time", "status", "age", "bili")]
  theirs <- coef(survival::coxph(survival::Surv(time, status == 2) ~ age + bili, d))
  d$fate <- factor(d$status, 0:2, c("alive", "transplant", "died"))
  expect_equal(slopes(unpenalised(survival::Surv(time, status) ~ age + bili, d, event_label = 2)), theirs,
               tolerance = 1e-5)
  named <- unpenalised(survival::Surv(time, fate) ~ age + bili, d, event_label = "died")
  expect_equal(slopes(named), theirs, tolerance = 1e-5)
  expect_equal(residuals(named, newdata = d), residuals(named))
  expect_equal(slopes(unpenalised(d[3:4], survival::Surv(d$time, d$fate), event_label = "died")), theirs,
               tolerance = 1e-5)
  expect_error(riata(survival::Surv(time, status) ~ age, d), "event_label =")
  expect_error(riata(d[3:4], survival::Surv(d$time, d$status)), "several causes")
})

test_that("matched sets are clogit's", {
  needs("survival")
  strata <- survival::strata
  theirs <- survival::coxph(
    survival::Surv(rep(1, 248), case) ~ spontaneous + induced + strata(stratum), datasets::infert, ties = "exact"
  )
  ours <- unpenalised(case ~ spontaneous + induced + strata(stratum), datasets::infert, family = binomial)
  expect_equal(slopes(ours), coef(theirs), tolerance = 1e-5)
})
