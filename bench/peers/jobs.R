# The benchmark's jobs in R: Rscript jobs.R JOB OUT RUNS ARGUMENT...
suppressPackageStartupMessages({
  library(Matrix)
  library(glmnet)
})
arguments <- commandArgs(trailingOnly = TRUE)
out <- arguments[2]
runs <- as.numeric(arguments[3])

now <- function() as.numeric(Sys.time())

timed <- function(job) {
  seconds <- c()
  while (length(seconds) < runs) {
    gc()
    start <- now()
    value <- job()
    seconds <- c(seconds, now() - start)
  }
  list(seconds = seconds, value = value)
}

# path has a column for each lambda.
report <- function(seconds, path = NULL, ...) {
  jsonlite::write_json(list(seconds = I(seconds), ...), file.path(out, "result.json"), auto_unbox = TRUE, digits = NA)
  if (!is.null(path)) {
    writeBin(path@x, file.path(out, "coef.f64"))
    writeBin(path@i, file.path(out, "coef_index.i32"))
    writeBin(path@p, file.path(out, "coef_starts.i32"))
  }
}

read_problem <- function(folder) {
  read <- function(name, type = "double") {
    readBin(file.path(folder, name), type, file.size(file.path(folder, name)) / if (type == "double") 8 else 4)
  }
  p <- jsonlite::read_json(file.path(folder, "shape.json"))
  for (name in c("y", "event", "group", "subgroup", "lambdas")) p[[name]] <- read(paste0(name, ".f64"))
  size <- c(length(p$y), p$features)
  p$x <- if (p$density == 0) {
    structure(read("x.f64"), dim = size)
  } else {
    new("dgCMatrix", x = read("x.f64"), i = read("x_index.i32", "integer"),
        p = read("x_starts.i32", "integer"), Dim = size)
  }
  p
}

# The matrix on which the model is one lasso, and the weight on each deviation before tau.
augment <- function(x, group) {
  x <- as(x, "CsparseMatrix")
  group <- as.integer(factor(group))
  sizes <- tabulate(group)
  columns <- (group[x@i + 1] - 1L) * ncol(x) + rep.int(seq_len(ncol(x)), diff(x@p))
  entries <- order(columns, method = "radix")
  starts <- length(x@x) + cumsum(tabulate(columns, length(sizes) * ncol(x)))
  list(
    x = new("dgCMatrix", x = c(x@x, x@x[entries]), i = c(x@i, x@i[entries]), p = c(x@p, starts),
            Dim = c(nrow(x), (length(sizes) + 1L) * ncol(x))),
    weights = rep(sqrt(sizes / nrow(x)), each = ncol(x))
  )
}

# cv.glmnet for each tau, a process to a core. design(tau) gives the matrix and its penalty factors.
search_taus <- function(design, y, group, ...) {
  taus <- c(0.5, 1, 2, 4, Inf)
  taus <- taus[taus * sum(sqrt(table(group) / length(group))) > 1]
  set.seed(1)
  folds <- sample(rep_len(1:10, length(y)))
  start <- now()
  results <- parallel::mclapply(taus, mc.cores = parallel::detectCores(), mc.preschedule = FALSE, function(tau) {
    start <- now()
    d <- design(tau)
    fit <- cv.glmnet(d$x, y, penalty.factor = d$factors, foldid = folds, standardize = FALSE, ...)
    c(min(fit$cvm), now() - start)
  })
  results <- do.call(rbind, results)
  list(error = min(results[, 1]), saved = sum(results[, 2]) - (now() - start))
}

report_search <- function(run) {
  report(run$seconds, error = run$value$error, loop_seconds = median(run$seconds) + run$value$saved)
}

# Puts each feature's coefficients in the classes in adjacent rows.
side_by_side <- function(beta) {
  if (!is.list(beta)) return(beta)
  do.call(rbind, beta)[order(rep(seq_len(nrow(beta[[1]])), length(beta))), ]
}

path_job <- function(folder, limit) {
  p <- read_problem(folder)
  a <- if (p$groups > 1) augment(p$x, p$group) else list(x = p$x)
  if (length(p$subgroup) > 0) {
    second <- augment(p$x, p$subgroup)
    a <- list(x = cbind(a$x, second$x[, -seq_len(p$features)]), weights = c(a$weights, second$weights))
  }
  factors <- c(rep(1, p$features), a$weights)
  settings <- list(intercept = FALSE, type.multinomial = if (p$together) "grouped" else "ungrouped")
  survival <- length(p$event) > 0
  if (survival) {
    p$y <- stratifySurv(survival::Surv(p$y, p$event), p$group)
    settings <- list()
  }
  # glmnet scales the factors to a mean of 1. Given lambdas, it does not stop early.
  fit <- function(...) {
    glmnet(a$x, p$y, p$family, penalty.factor = factors, lambda = p$lambdas * mean(factors), standardize = FALSE,
           maxit = 1e8, ...)
  }
  start <- now()
  # Only the stratified Cox fit, which loops in R, can be stopped.
  if (survival) setTimeLimit(elapsed = as.numeric(limit))
  run <- try(timed(function() do.call(fit, settings)), silent = TRUE)
  setTimeLimit()
  if (!inherits(run, "try-error")) {
    report(run$seconds, as(side_by_side(run$value$beta), "CsparseMatrix"))
  } else if (now() - start >= as.numeric(limit)) {
    report(as.numeric(limit), stopped = TRUE)
  } else {
    stop(run)
  }
}

cv_job <- function(folder) {
  p <- read_problem(folder)
  a <- augment(p$x, p$group)
  common <- rep(1, p$features)
  design <- function(tau) {
    if (tau == Inf) list(x = p$x, factors = common) else list(x = a$x, factors = c(common, tau * a$weights))
  }
  report_search(timed(function() search_taus(design, p$y, p$group, intercept = FALSE, lambda.min.ratio = p$min_ratio)))
}

# What most users run today: one lasso that ignores the groups, with every default.
pooled_job <- function(folder) {
  p <- read_problem(folder)
  set.seed(1)
  run <- timed(function() cv.glmnet(p$x, p$y, family = p$family))
  report(run$seconds, error = min(run$value$cvm))
}

# All that a user of glmnet does between the file and the chosen model, but for starting R.
file_job <- function(file, group, y, drop) {
  loadNamespace("data.table")
  report_search(timed(function() {
    d <- data.table::fread(cmd = paste("gzip -dc", shQuote(file)), data.table = FALSE, stringsAsFactors = TRUE)
    features <- d[!names(d) %in% c("id", group, y) & !grepl(glob2rx(drop), names(d))]
    x <- scale(makeX(features, na.impute = TRUE))
    x <- x[, !is.nan(x[1, ])]
    a <- augment(x, d[[group]])
    intercepts <- t(fac2sparse(factor(d[[group]])))
    leading <- c(0.25 * sqrt(colMeans(intercepts)), rep(1, ncol(x)))
    design <- function(tau) {
      if (tau == Inf) {
        return(list(x = cbind(as.matrix(intercepts), x), factors = leading))
      }
      list(x = cbind(intercepts, a$x), factors = c(leading, tau * a$weights))
    }
    search_taus(design, d[[y]], d[[group]], lambda.min.ratio = 0.01)
  }))
}

riata_job <- function(folder, library) {
  p <- read_problem(folder)
  path <- getExportedValue(loadNamespace("riata", lib.loc = library), "riata")
  fit <- function(x, y, groups) {
    path(x, y, groups = groups, family = p$family, lambda = p$lambdas, tau = 1, standardize = FALSE, intercept = FALSE)
  }
  fit(p$x[1:50, 1:2], p$y[1:50], NULL) # starts its child process
  run <- timed(function() fit(p$x, p$y, if (p$groups > 1) p$group))
  report(run$seconds, run$value$beta)
}

job <- switch(arguments[1], path = path_job, cv = cv_job, pooled = pooled_job, file = file_job, riata = riata_job)
do.call(job, as.list(arguments[-(1:3)]))
