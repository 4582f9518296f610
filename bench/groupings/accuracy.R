# Held-out loss of riata with several groupings, or with classes, beside each rival's. Each fifth of a table is
# predicted from the rest, or from so many of those rows.
# Usage: RIATA_DATASETS=folder Rscript bench/groupings/accuracy.R path/to/riata [most training rows] [task ...]
arguments <- commandArgs(TRUE)
most <- if (length(arguments) > 1) as.numeric(arguments[2]) else Inf
folds <- 5

riata <- function(train, test, ...) {
  files <- tempfile(c("train", "test", "model"), fileext = c(".csv", ".csv", ".json"))
  utils::write.csv(train, files[1], row.names = FALSE)
  utils::write.csv(test, files[2], row.names = FALSE)
  fit <- c("fit", files[1], "--y y --id id --drop 'group*' -o", files[3], ...)
  stopifnot(system2(arguments[1], fit, stdout = FALSE, stderr = FALSE) == 0)
  lines <- system2(arguments[1], c("predict", files[3], files[2]), stdout = TRUE, stderr = FALSE)
  utils::read.csv(text = lines, check.names = FALSE)
}

features <- function(rows) setdiff(names(rows), c("id", "y", "group", "group2"))

two_groupings <- function(both) {
  function(train, test) {
    terms <- c(features(train), "(1 | group)", "(1 | group2)")
    mixed <- suppressMessages(lme4::lmer(stats::reformulate(terms, "y"), train))
    (test$y - cbind(
      both = riata(train, test, both)$prediction,
      first = riata(train, test, "--group group")$prediction,
      second = riata(train, test, "--group group2")$prediction,
      lme4 = stats::predict(mixed, test, allow.new.levels = TRUE)
    ))^2
  }
}

classes <- function(train, test) {
  # A probability counts as at least 1e-5, as in glmnet's own deviance.
  deviance <- function(probabilities) {
    -2 * log(pmax(1e-5, probabilities[cbind(seq_len(nrow(test)), as.integer(test$y))]))
  }
  ours <- function(...) {
    predicted <- riata(train, test, "--group group --family multinomial", ...)
    deviance(as.matrix(predicted[paste0("probability_", levels(test$y))]))
  }
  # Unless the columns are centred first, glmnet can fail to converge.
  x <- scale(glmnet::makeX(rbind(train, test)[c("group", features(train))]))
  x[!is.finite(x)] <- 0
  trained <- seq_len(nrow(train))
  lasso <- suppressWarnings(glmnet::cv.glmnet(x[trained, ], train$y, family = "multinomial", lambda.min.ratio = 1e-3))
  cbind(
    riata = ours(), together = ours("--together"),
    cv.glmnet = deviance(stats::predict(lasso, x[-trained, ], s = "lambda.min", type = "response")[, , 1])
  )
}

tasks <- list(
  chemistry_nested = two_groupings("--group group/group2"),
  schools_crossed = two_groupings("--group group --group group2"),
  jobs = classes,
  occupations = classes
)
for (name in if (length(arguments) > 2) arguments[-(1:2)] else names(tasks)) {
  set.seed(1)
  path <- file.path(Sys.getenv("RIATA_DATASETS"), "tasks", paste0(name, ".csv.gz"))
  rows <- utils::read.csv(path, stringsAsFactors = TRUE)
  rows <- rows[sample(nrow(rows)), ]
  fold <- seq_len(nrow(rows)) %% folds + 1
  losses <- do.call(rbind, lapply(seq_len(folds), function(k) {
    train <- rows[fold != k, ]
    tasks[[name]](train[seq_len(min(most, nrow(train))), ], rows[fold == k, ])
  }))
  cat(name, "\n")
  se <- apply(losses - losses[, 1], 2, stats::sd) / sqrt(nrow(losses))
  print(rbind(loss = colMeans(losses), `se of difference from the first` = se), digits = 5)
}
