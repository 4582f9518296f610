test_that("every form of a matrix gives one path", {
  a <- arrays()
  beta <- function(x, groups = a$groups) as.matrix(quietly(riata(x, a$y, groups, lambda = 0.05, tol = 1e-12))$beta)
  sparse <- Matrix::Matrix(a$x, sparse = TRUE)
  forms <- list(
    `storage.mode<-`(a$x, "integer"), as.data.frame(a$x), data.frame(m = I(a$x)), sparse,
    methods::as(sparse, "TsparseMatrix"), Matrix::Matrix(a$x, sparse = FALSE)
  )
  for (x in forms) expect_equal(beta(x), beta(a$x), tolerance = 1e-6)
  for (groups in list(as.character(a$groups), factor(a$groups, c(10, 99, 2, 7)), as.integer(a$groups))) {
    expect_identical(beta(a$x, groups), beta(a$x))
  }
})

test_that("missing values and encodings do not change the model", {
  d <- clinic()
  d$site[d$site == "south"] <- "s\u00fcd"
  d$visits[9] <- NA
  model <- function(d) as.data.frame(quietly(cv.riata(d, "y", "site", lambda = 0.05)))
  other <- transform(d, stage = addNA(factor(stage)), visits = as.double(visits), site = iconv(site, "UTF-8", "latin1"))
  expect_identical(model(other), model(d))
  expect_true("s\u00fcd" %in% model(d)$group)
})

test_that("a formula's transformations are applied to new rows as they were learnt", {
  d <- clinic()
  formula <- y ~ poly(dose, 2) + log(visits + 1) + smoker + offset(dose / 2)
  fit <- quietly(cv.riata(formula, d, lambda = 0, tol = 1e-12))
  expect_equal(predict(fit, newdata = d[1:4, ]), unname(predict(stats::lm(formula, d), d[1:4, ])), tolerance = 1e-6)
  expect_setequal(rownames(coef(quietly(riata(y ~ . - stage - age, d, "site")), type = "common")),
                  c("(Intercept)", "dose", "visits", "smoker"))
})

test_that("interactions are those of lm", {
  d <- stats::na.omit(clinic())
  d$sex <- ifelse(d$visits %% 2 == 0, "f", "m")
  for (formula in c(y ~ dose * site, y ~ age:sex, y ~ (age + sex + smoker)^2, y ~ poly(dose, 2) * sex + stage:sex)) {
    fit <- quietly(cv.riata(formula, d, lambda = 1e-7, tol = 1e-8))
    expect_equal(predict(fit, d[1:4, ]), unname(stats::fitted(stats::lm(formula, d))[1:4]), tolerance = 1e-3)
  }
})

test_that("a role taken from the data frame is no feature", {
  d <- clinic()
  model <- function(...) as.data.frame(quietly(cv.riata(..., lambda = 0.05)))
  expect_identical(model(d, d$y, d$site), model(d, "y", "site"))
  expect_identical(model(y ~ ., d, groups = d$site), model(d, "y", "site"))
  expect_identical(model(y ~ age + dose, d, weights = "dose"), model(y ~ age + dose, d, weights = d$dose))
  expect_true("dose" %in% model(y ~ age + dose, d, weights = "dose")$feature)
})

test_that("a binomial outcome is read as glm reads it", {
  a <- arrays()
  y <- factor(ifelse(a$y > 0, "b", "a"), c("b", "unused", "a"))
  fit <- cv.riata(a$x, y, family = stats::binomial(), lambda = 1e-9, tol = 1e-10)
  expect_equal(unname(coef(fit)[, 1]), unname(coef(stats::glm(y ~ a$x, "binomial"))), tolerance = 1e-4)
})

test_that("new rows are matched by name and flagged", {
  d <- clinic()
  fit <- quietly(cv.riata(y ~ ., d, groups = "site", lambda = 0.05))
  expect_identical(predict(fit, cbind(rev(d), seen = Sys.Date())), predict(fit, d))
  expect_length(predict(fit, d[0, ]), 0)
  expect_warning(predict(fit, transform(d, site = "east")), "common part alone", class = "riata_warning")
  expect_error(predict(fit, d[-3]), "\"dose\"")
  expect_error(predict(fit, d[-6]), "pass groups")
})

test_that("options go by name or position", {
  a <- arrays()
  beta <- function(...) quietly(riata(a$x, a$y, a$groups, lambda = 0.05, ...))$beta
  expect_identical(
    beta(penalty.factor = c(V1 = Inf), group.weights = c("2" = 1, "7" = 1, "10" = 2)),
    beta(penalty.factor = c(Inf, rep(1, 7)), group_weights = list("10" = 2, "2" = 1, "7" = 1))
  )
  expect_true(beta(common = "group-lasso", sets = list(pair = c("V1", "V6"), one = "V2"))[6] != 0)
})

test_that("bad input is named", {
  a <- arrays()
  d <- clinic()
  refused <- function(work, message) expect_error(work, message, class = "riata_input_error")
  refused(riata(a$x, a$y[-1]), "y has 119 values")
  refused(riata(a$x), "y is missing")
  refused(riata(letters, a$y), "numeric matrix")
  refused(riata(a$x, a$y, thresh = 1), "no option \"thresh\"")
  refused(riata(a$x, a$y, nlambda = NA), "cannot be NaN")
  refused(riata(a$x, a$y, family = stats::binomial(link = "probit")), "probit link")
  refused(riata(a$x, a$y, tol = mean), "tol")
  refused(riata(y ~ age + (1 | site), d), "as groups")
  refused(riata(y ~ age + (1 | site), d), "as groups")
  refused(predict(riata(a$x, a$y, nlambda = 2), a$x, lambda = 0.1), "did you mean \"s\"")
  dose <- d$dose # must not stand in for the column
  refused(predict(riata(y ~ age + log(dose), d, nlambda = 2), d["age"]), "no column \"dose\"")
  refused(riata(y ~ ., cbind(d, stay = as.difftime(d$dose, units = "days"))), "\"stay\".*duration")
  refused(cv.riata(a$x, a$y, nfolds = 1), "\\(nfolds =\\)$")
  refused(riata(a$x, a$y, penalty.factor = 1:2), "\\(penalty.factor =\\)$")
  refused(riata(y ~ age, d, subset = c(TRUE, FALSE)), "subset has 2 values")
  refused(riata_save(quietly(riata(a$x, a$y)), tempfile()), "one value of lambda")
  expect_error(cv.riata(a$x, a$y > 0, family = "binomial", lambda = 1e-3, maxit = 1, tol = 1e-12),
               class = "riata_convergence_error")
})

test_that("roles and subset beside a formula are looked up in the data, as lm does", {
  d <- clinic()
  least <- 2
  fit <- cv.riata(y ~ age + dose, d, weights = visits + 1, offset = dose / 2, subset = age > -1 & visits >= least,
                  lambda = 1e-10, tol = 1e-12)
  theirs <- stats::lm(y ~ age + dose, d, weights = visits + 1, offset = dose / 2, subset = age > -1 & visits >= least)
  expect_equal(coef(fit)[, 1], coef(theirs), tolerance = 1e-6)
  model <- function(...) as.data.frame(quietly(cv.riata(..., nlambda = 4)))
  expect_identical(
    model(y ~ ., data = d, groups = site, foldid = visits, subset = smoker),
    model(y ~ ., d[d$smoker, ], groups = "site", foldid = "visits")
  )
  a <- arrays()
  expect_identical(model(a$x, a$y, a$groups, subset = -1, seed = 1), model(a$x[-1, ], a$y[-1], a$groups[-1], seed = 1))
})

test_that("integer64 holds numbers, and long ids stay distinct", {
  needs("bit64")
  d <- clinic()
  long <- d
  long$visits <- bit64::as.integer64(d$visits)
  model <- function(...) as.data.frame(quietly(cv.riata(..., lambda = 0.001)))
  expect_identical(model(long, "y", "site"), model(d, "y", "site"))
  expect_identical(model(y ~ visits * dose, long), model(y ~ visits * dose, d))
  expect_identical(model(d["dose"], long$visits), model(d["dose"], d$visits))
  ids <- bit64::as.integer64(2)^60L + match(d$site, unique(d$site))
  expect_length(unique(model(d["dose"], d$y, ids)$group), 3)
})

test_that("declared types hold, and a mark declares nothing", {
  d <- clinic()
  features <- function(x) rownames(coef(quietly(riata(data.frame(dose = d$dose, x), d$y, nlambda = 2))))[-(1:2)]
  expect_identical(features(c("02100", "10115")), "x=10115")
  expect_identical(features(addNA(factor(c(1, 2)))), "x=2")
  expect_identical(features(replace(d$age, 1, "?")), "x")
  expect_identical(features(factor(replace(d$age, 1, "?"))), "x")
  expect_length(features(as.Date("2020-01-01") + 0:2), 0)
  expect_length(features(as.POSIXct("2020-01-01 10:00") + 0:2), 0)
})

test_that("an outcome's code is refused until missing or literal settles it", {
  d <- clinic()[c("dose", "age", "y")]
  coded <- transform(d, y = replace(y, 1:8, -99), dose = replace(dose, 20, -99))
  fit <- function(data, ...) quietly(cv.riata(y ~ ., data, lambda = 0.01, ...))
  expect_error(fit(coded), "-99.*\\(missing =, literal =", class = "riata_input_error")
  blank <- replace(coded, coded == -99, NA)
  expect_identical(predict(fit(coded, missing = -99), coded), predict(fit(blank), blank))
  expect_lt(mean(predict(fit(coded, literal = -99), coded)), 0)
})

test_that("a free category is measured from its first level, or the one named", {
  d <- stats::na.omit(clinic())
  d$stage <- factor(d$stage, c("II", "III", "I"))
  effects <- function(...) coef(cv.riata(y ~ dose + stage, d, unpenalized = "stage", lambda = 1e-10, tol = 1e-12, ...))
  expect_equal(effects()["stage=III", 1], coef(stats::lm(y ~ dose + stage, d))[["stageIII"]], tolerance = 1e-6)
  expect_equal(effects(reference = c(stage = "I"))["stage=III", 1],
               coef(stats::lm(y ~ dose + relevel(stage, "I"), d))[[4]], tolerance = 1e-6)
})

test_that("a status in words is refused until the event is named, whatever a factor's order", {
  needs("survival")
  d <- data.frame(dose = clinic()$dose, time = exp(-clinic()$dose + stats::rnorm(150)), censored = c(0, 0, 1))
  effect <- function(...) coef(quietly(cv.riata(..., lambda = 1e-9, tol = 1e-9)))["dose", 1]
  theirs <- coef(survival::coxph(survival::Surv(time, 1 - censored) ~ dose, d))[["dose"]]
  expect_equal(effect(survival::Surv(time, 1 - censored) ~ dose, d), theirs, tolerance = 1e-4)
  for (order in list(c("LIVING", "DECEASED"), c("DECEASED", "LIVING"))) {
    d$status <- factor(ifelse(d$censored == 1, "LIVING", "DECEASED"), order)
    expect_error(effect(time ~ dose, d, family = "cox", event = status), "\\(event_label =\\)")
    expect_equal(effect(time ~ dose, d, family = "cox", event = status, event_label = "DECEASED"), theirs,
                 tolerance = 1e-4)
  }
})
