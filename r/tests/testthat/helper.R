# Three sites, of which only the west responds to the dose, with a category and missing values.
clinic <- function(n = 150) {
  set.seed(1)
  d <- data.frame(
    age = round(rnorm(n), 3), stage = sample(c("I", "II", "III"), n, TRUE), dose = round(runif(n, 1, 4), 3),
    visits = sample(0:8, n, TRUE), smoker = runif(n) < 0.4, site = sample(c("west", "north", "south"), n, TRUE)
  )
  d$y <- round(d$age + (d$stage == "III") + 2 * d$dose * (d$site == "west") + rnorm(n) / 2, 3)
  d$age[c(3, 40)] <- NA
  d$stage[c(5, 41, 77)] <- NA
  d
}

# The clinic with an outcome of 0 and 1.
cases <- function() {
  d <- stats::na.omit(clinic(300))
  d$y <- as.numeric(d$y - 2 * (d$site == "west") * 2.5 + stats::rlogis(nrow(d)) > 0)
  d
}

# The clinic with a second outcome.
screen <- function() {
  d <- clinic()
  d$y2 <- d$visits - d$dose + sin(seq_len(nrow(d))^2)
  d
}

arrays <- function() {
  set.seed(2)
  x <- matrix(round(rnorm(960)), 120)
  groups <- sample(c(2, 10, 7), 120, TRUE)
  list(x = x, y = x[, 1] - x[, 2] * (groups == 10) + rnorm(120) / 2, groups = groups)
}

quietly <- function(work) suppressWarnings(work, classes = "riata_warning")

cli <- function(...) suppressWarnings(system2(find_program(), shQuote(c(...)), stdout = TRUE, stderr = TRUE))

# Under CI a test that lacks its package fails, so that nothing goes unchecked in silence.
needs <- function(package) {
  if (identical(Sys.getenv("CI"), "true")) loadNamespace(package) else testthat::skip_if_not_installed(package)
}
