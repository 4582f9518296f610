# glmnet's arguments mean what they do there.

test_that("exclude is glmnet's", {
  needs("glmnet")
  a <- arrays()
  theirs <- glmnet::glmnet(a$x, a$y, lambda = 0.05, exclude = c(1, 4), thresh = 1e-14)
  for (exclude in list(c(1, 4), c("V1", "V4"), 1:8 %in% c(1, 4))) {
    ours <- riata(a$x, a$y, lambda = 0.05, exclude = exclude, tol = 1e-12)
    expect_equal(as.matrix(coef(ours)), as.matrix(coef(theirs)), tolerance = 1e-5)
  }
  expect_error(riata(a$x, a$y, exclude = 9), "no column 9 among the 8.*exclude =")
})
