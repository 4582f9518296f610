test_that("several outcomes are one object", {
  d <- screen()
  fits <- quietly(cv.riata(cbind(y, y2) ~ ., d, groups = site, nfolds = 3, seed = 1))
  alone <- quietly(cv.riata(y2 ~ . - y, d, groups = site, nfolds = 3, seed = 1))
  expect_equal(coef(fits)$y2, coef(alone), tolerance = 1e-6)
  expect_equal(coef(fits, type = "common")[, "y2"], coef(alone, type = "common")[, 1], tolerance = 1e-6)
  expect_equal(quietly(predict(fits, d, "lambda.1se"))[, "y2"], quietly(predict(alone, d, "lambda.1se")),
               tolerance = 1e-6)
  expect_equal(subset(as.data.frame(fits), outcome == "y2")$total, as.data.frame(alone)$total, tolerance = 1e-6)
  expect_equal(colnames(quietly(predict(fits["y2"], d))), "y2")
  expect_error(riata_save(fits, tempfile()), "pick one")
})

test_that("at another lambda, one outcome is still no feature of another", {
  d <- screen()
  for (y in list(c("y", "y2"), "y*", d[c("y", "y2")])) {
    fits <- quietly(cv.riata(d, y, "site", lambda = 0.1))
    expect_equal(rownames(coef(fits$y2, s = 0.2)), rownames(coef(fits$y2)))
  }
})

test_that("a fit's analyses are those of its data, for each outcome", {
  d <- screen()
  fits <- quietly(cv.riata(cbind(y, y2) ~ ., d, groups = site, nfolds = 3, seed = 1))
  comparisons <- riata_compare(fits, outer_folds = 2)
  alone <- riata_compare(y2 ~ . - y, d, groups = site, nfolds = 3, seed = 1, outer_folds = 2)
  expect_equal(comparisons$y2$overall, alone$overall, tolerance = 1e-6)
  stabilities <- riata_stability(cbind(y, y2) ~ ., d, groups = site, resamples = 10, seed = 1)
  expect_equal(stabilities$y2$terms, riata_stability(fits$y2, resamples = 10)$terms)
  expect_output(print(stabilities), "y2 +visits")
  file <- riata_report(fits, tempfile(), comparisons, stabilities)
  on.exit(unlink(file))
  expect_match(readLines(file), "Did sharing help", all = FALSE)
})
