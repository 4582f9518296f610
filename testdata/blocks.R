# Prints what other tools find for a problem with several groupings or classes.
# Usage: Rscript blocks.R problem.json
problems <- jsonlite::fromJSON(commandArgs(TRUE)[1], simplifyDataFrame = FALSE)

# At each lambda, riata's objective less glmnet's on the augmented matrix, over the null objective.
excess <- function(p) {
  x <- t(p$x)
  n <- nrow(x)
  means <- colMeans(x)
  scales <- sqrt(colMeans(sweep(x, 2, means)^2))
  x <- scale(x, means, scales)
  # Dividing each column by its penalty weight leaves a plain l1 penalty.
  weights <- sqrt(rowMeans(p$members))
  own <- lapply(seq_along(weights), function(b) cbind(x, 1 / 0.25) * p$members[b, ] / weights[b])
  augmented <- do.call(cbind, c(list(x), own))
  objective <- function(intercepts, beta, lambda) {
    eta <- sweep(augmented %*% beta, 2, intercepts, "+")
    loss <- switch(p$family,
      gaussian = (p$y - eta)^2 / 2,
      binomial = log1p(exp(eta)) - p$y * eta,
      poisson = exp(eta) - p$y * eta + p$y * log(pmax(p$y, 1)) - p$y,
      multinomial = log(rowSums(exp(eta))) - eta[cbind(seq_len(n), p$y + 1)]
    )
    mean(loss) + lambda * sum(if (p$together) sqrt(rowSums(beta^2)) else abs(beta))
  }
  glmnet::glmnet.control(epsnr = 1e-10, mxitnr = 1000)
  fit <- glmnet::glmnet(
    Matrix::Matrix(augmented, sparse = TRUE), p$y, p$family, lambda = p$lambdas, standardize = FALSE, thresh = 1e-12,
    maxit = 1e7, type.multinomial = if (p$together) "grouped" else "ungrouped"
  )
  objectives <- vapply(seq_along(p$lambdas), function(i) {
    theirs <- vapply(c(list(), coef(fit)), function(class) class[, i], numeric(1 + ncol(augmented)))
    # riata's are on the original scale: by lambda, class and block, an intercept and then the effects.
    ours <- vapply(seq_len(ncol(theirs)), function(k) {
      effects <- p$coefficients[i, k, , -1]
      levels <- p$coefficients[i, k, , 1] + drop(effects %*% means)
      effects <- sweep(effects, 2, scales, "*")
      c(levels[1], effects[1, ], t(cbind(effects[-1, ], 0.25 * levels[-1]) * weights))
    }, theirs[, 1])
    vapply(list(ours, theirs), function(b) objective(b[1, ], b[-1, , drop = FALSE], p$lambdas[i]), 0)
  }, numeric(2))
  (objectives[1, ] - objectives[2, ]) / objectives[2, 1]
}

# Each class's probabilities in turn, with every coefficient free in each group.
multinom <- function(p) {
  x <- t(p$x)
  own <- do.call(cbind, lapply(seq_len(nrow(p$members)), function(b) cbind(1, x) * p$members[b, ]))
  rows <- list(y = factor(p$y), own = own)
  c(fitted(nnet::multinom(y ~ own - 1, rows, trace = FALSE, maxit = 5000, reltol = 1e-15, abstol = 0)))
}

# The variances of the groupings' levels, and of the noise.
lmer <- function(p) {
  rows <- data.frame(y = p$y, x = I(t(p$x)), p$groupings)
  terms <- c("x", paste0("(1 | ", names(p$groupings), ")"))
  control <- lme4::lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10))
  found <- as.data.frame(lme4::VarCorr(lme4::lmer(reformulate(terms, "y"), rows, control = control)))
  found$vcov[match(c(names(p$groupings), "Residual"), found$grp)]
}

cat(jsonlite::toJSON(lapply(problems, function(p) get(p$tool)(p)), digits = NA))
