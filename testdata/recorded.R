# Writes small tables of outcomes as they are recorded, in the given folder, and prints what survival and glmnet
# make of them.
suppressMessages({
  library(survival)
  library(glmnet)
})
setwd(commandArgs(TRUE)[1])
set.seed(1)
features <- function(n) data.frame(a = rnorm(n), b = rnorm(n), c = rnorm(n))
penalised <- function(d, y, ...) {
  fit <- glmnet(as.matrix(d[c("a", "b", "c")]), y, lambda = 0.03, thresh = 1e-15, maxit = 1e7, ...)
  as.numeric(fit$beta)
}
answers <- list()

counts <- cbind(features(60), n = sample(1:30, 60, TRUE), w = runif(60, 0.5, 2))
counts$y <- rbinom(60, counts$n, plogis(counts$a - counts$b / 2))
answers$counts <- coef(glm(cbind(y, n - y) ~ a + b + c, quasibinomial, counts, weights = w))[-1]
answers$counts_penalised <- penalised(
  counts, cbind(counts$n - counts$y, counts$y), family = "binomial", weights = counts$w
)

# Each subject has three rows, and two causes compete in the last.
visits <- cbind(
  features(450), id = rep(1:150, each = 3), site = rep(sample(4, 150, TRUE), each = 3),
  arm = rep(sample(3, 150, TRUE), each = 3)
)
spans <- rexp(450, exp(visits$a - visits$b / 2 + visits$arm / 2) * visits$site / 10)
visits$y <- ave(spans, visits$id, FUN = cumsum)
visits$start <- ave(visits$y, visits$id, FUN = function(stop) c(0, head(stop, -1)))
visits$status <- rep(c(0, 0, 1), 150) * sample(0:2, 450, TRUE, c(1, 3, 2))
cause <- with(visits, Surv(start, y, status == 1))
stratified <- coxph(Surv(start, y, status == 1) ~ a + b + c + strata(site), visits)
answers$strata <- coef(stratified)
# With entry times too, glmnet 4.1 stops short of the optimum, by coxph's own likelihood.
glmnet.control(epsnr = 1e-14, mxitnr = 1000)
answers$strata_penalised <- penalised(visits, with(visits, stratifySurv(Surv(y, status == 1), site)), family = "cox")
answers$levels <- coef(coxph(cause ~ a + b + c + factor(arm) + strata(site), visits))
answers$times <- visits$y[1:3] - 1e-6
answers$curve <- summary(survfit(stratified, visits[1:3, ], id = id), times = answers$times)$surv

sets <- do.call(rbind, lapply(1:120, function(set) {
  d <- cbind(features(sample(4:7, 1)), set = set, kind = c("left", "right")[1 + set %% 2])
  d$y <- as.integer(rank(-(d$a + d$b * (d$kind == "left") + rlogis(nrow(d)))) <= sample(3, 1))
  d
}))
answers$sets <- coef(clogit(y ~ a + b + c + strata(set), sets))
answers$left <- coef(clogit(y ~ a + b + c + strata(set), sets[sets$kind == "left", ]))
sets$kind[sets$y == 0] <- "control"

for (name in c("counts", "visits", "sets")) write.csv(get(name), paste0(name, ".csv"), row.names = FALSE)
cat(jsonlite::toJSON(lapply(answers, unname), digits = NA))
