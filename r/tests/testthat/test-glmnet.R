# glmnet's arguments mean what they do there.

test_that("exclude is glmnet's", {
  needs("glmnet")
  a <- arrays()
  theirs <- glmnet::glmnet(a$x, a$y, lambda = 0.05, exclude = c(1, 4), thresh = 1e-14)
  for (exclude in list(c(1, 4), c("V1", "V4"), 1:8 %in% c(1, 4))) {
    ours <- riata(a$x, a$y, lambda = 0.05, exclude = exclude, tol = 1e-12)
    expect_equal(as.matrix(coef(ours)), as.matrix(coef(theirs)), tolerance = 1e-5)
  }
  expect_error(riata(a$x, a$y, exclude = "V9"), "V9.*exclude =")
  expect_error(riata(a$x, a$y, exclude = 9), "no column 9 among the 8.*exclude =")
})

test_that("limits are glmnet's", {
  needs("glmnet")
  a <- arrays()
  upper <- c(0.5, rep(Inf, 6), 0)
  theirs <- glmnet::glmnet(a$x, a$y, lambda = 0.01, lower.limits = 0, upper.limits = upper, thresh = 1e-14)
  for (upper in list(upper, c(V8 = 0, V1 = 0.5))) {
    ours <- riata(a$x, a$y, lambda = 0.01, lower.limits = 0, upper.limits = upper, tol = 1e-12)
    expect_equal(as.matrix(coef(ours)), as.matrix(coef(theirs)), tolerance = 1e-5)
  }
  expect_error(riata(a$x, a$y, lower.limits = 1), "at most 0.*lower.limits =")
  expect_error(riata(a$x, a$y, upper.limits = 1:2), "2 limits for 8 columns.*upper.limits =")
})

test_that("the misclassification rate is glmnet's", {
  needs("glmnet")
  a <- arrays()
  same <- list(a$x, a$y > 0, family = "binomial", type.measure = "class", foldid = rep(1:3, 40), lambda = c(0.2, 0.1))
  expect_equal(do.call(cv.riata, same)$cv$mean, unname(do.call(glmnet::cv.glmnet, same)$cvm), tolerance = 0.05)
})

test_that("a multinomial path is glmnet's", {
  needs("glmnet")
  a <- arrays()
  y <- factor(cut(a$y, c(-Inf, -0.5, 0.5, Inf), c("low", "mid", "high")))
  for (type in c("ungrouped", "grouped")) {
    same <- list(a$x, y, family = "multinomial", lambda = c(0.1, 0.03), type.multinomial = type)
    theirs <- do.call(glmnet::glmnet, c(same, thresh = 1e-14))
    ours <- do.call(riata, c(same, tol = 1e-12))
    expect_equal(unname(predict(ours, a$x, type = "response")), unname(predict(theirs, a$x, type = "response")),
                 tolerance = 1e-4)
    expect_equal(unname(predict(ours, a$x, type = "class")), unname(predict(theirs, a$x, type = "class")))
    expect_equal(as.matrix(coef(ours)$high)[-1, ], as.matrix(coef(theirs)$high)[-1, ], tolerance = 1e-4)
  }
  fit <- quietly(cv.riata(a$x, y, a$groups, "multinomial", nfolds = 3))
  links <- sapply(coef(fit), function(totals) rowSums(cbind(1, a$x) * t(as.matrix(totals)[, as.character(a$groups)])))
  expect_equal(predict(fit, a$x, groups = a$groups), `rownames<-`(links, NULL))
  ends <- confint(fit)
  expect_gt(sum(ends[, 1] < ends[, 2], na.rm = TRUE), 0)
})

test_that("a pair of counts is glm's in a formula, and glmnet's in a matrix", {
  needs("glmnet")
  a <- arrays()
  d <- data.frame(a$x[, 1:2], n = rep(1:4, 30))
  d$k <- stats::rbinom(120, d$n, stats::plogis(a$y))
  ours <- riata(cbind(k, n - k) ~ ., d, family = binomial, lambda = 1e-9, tol = 1e-10)
  theirs <- stats::glm(cbind(k, n - k) ~ X1 + X2, stats::binomial, d)
  expect_equal(coef(ours)[, 1], coef(theirs), tolerance = 1e-5)
  shares <- riata(k / n ~ X1 + X2, d, weights = n, family = binomial, lambda = 1e-9, tol = 1e-10)
  expect_equal(coef(shares), coef(ours))
  for (type in c("response", "pearson", "deviance")) {
    expect_equal(residuals(ours, type, d), unname(residuals(theirs, type)), tolerance = 1e-5)
  }
  for (y in list(cbind(d$n - d$k, d$k), cbind(1 - d$k / d$n, d$k / d$n), cbind(3 * (a$y < 0), 3 * (a$y >= 0)))) {
    expect_message(ours <- riata(a$x, y, family = "binomial", lambda = 0.02, tol = 1e-12), "second column")
    theirs <- glmnet::glmnet(a$x, y, "binomial", lambda = 0.02, thresh = 1e-14)
    expect_equal(as.matrix(coef(ours)), as.matrix(coef(theirs)), tolerance = 1e-5)
  }
  expect_error(riata(cbind(k, 1 - k) ~ X1, d, family = binomial), "more successes than trials")
})
