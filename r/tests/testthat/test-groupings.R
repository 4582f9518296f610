pupils <- function() {
  set.seed(1)
  d <- data.frame(a = rnorm(360), b = rnorm(360), school = 1:12, sex = sample(c("F", "M"), 360, TRUE))
  d$district <- (d$school - 1) %/% 4 + 1
  d$y <- d$a + 2 * d$b * (d$district == 2) + 3 * d$a * (d$school == 5) + rnorm(360) / 2
  d
}

test_that("every spelling of nested and crossed groups gives one model", {
  d <- pupils()
  expected <- coef(riata(y ~ ., d, groups = district / school + sex, lambda = 0.05))
  expect_true(all(c("district=2", "district=2/school=5", "sex=F") %in% colnames(expected)))
  expect_equal(coef(riata(y ~ ., d, groups = ~ district / school + sex, lambda = 0.05)), expected)
  expect_equal(coef(riata(d, "y", c("district/school", "sex"), lambda = 0.05)), expected)
  expect_equal(coef(riata(y ~ ., d, groups = c(district / school, sex), lambda = 0.05)), expected)
  x <- as.matrix(d[1:2])
  labels <- d[c("district", "school")]
  by_name <- riata(y ~ a + b, d, groups = "district/school", subset = a < 2, lambda = 0.05)
  by_value <- riata(x, d$y, labels, nested = TRUE, subset = d$a < 2, lambda = 0.05)
  expect_equal(predict(by_value, x, groups = labels), predict(by_name, d))
  expect_error(riata(y ~ ., d, groups = district / sex), "not nested.*groups =")
})

test_that("a school's totals hold its district's, at any lambda", {
  d <- pupils()
  fit <- quietly(cv.riata(y ~ a + b, d, groups = district / school, nfolds = 3, tol = 1e-10))
  for (s in list(NULL, "lambda.1se", 0.07)) {
    totals <- as.matrix(coef(fit, s))[, sprintf("district=%d/school=%d", d$district, d$school)]
    expect_equal(predict(fit, d, s), unname(rowSums(cbind(1, d$a, d$b) * t(totals))))
    expect_equal(riata_model(fit, s)$groupings[c("tau", "rho")], fit$groupings[c("tau", "rho")])
  }
  given <- riata_model(riata(y ~ a + b, d, groups = district / school, lambda = 0.05, tau = c(school = Inf)))
  expect_equal(given$groupings$tau, c(1, Inf))
})
