\name{riata}
\alias{riata}
\alias{cv.riata}
\alias{riata_constrained}
\title{Fit the Data Shared Lasso}
\description{
  Each effect is split into a part common to all groups and a sparse deviation for each group. Without
  groups this is the ordinary lasso. \code{riata} solves a path of lambdas at one tau, \code{cv.riata}
  chooses both by cross-validation, and \code{riata_constrained} bounds each part in place of a penalty.
}
\usage{
riata(x, y = NULL, groups = NULL, family = NULL, weights = NULL,
      offset = NULL, alpha = 1, nlambda = NULL, lambda.min.ratio = NULL,
      lambda = NULL, tau = 1, standardize = TRUE, intercept = TRUE,
      penalty.factor = NULL, ..., data = NULL)

cv.riata(x, y = NULL, groups = NULL, family = NULL, weights = NULL,
         offset = NULL, lambda = NULL, tau = NULL, type.measure = NULL,
         nfolds = NULL, foldid = NULL, ..., blend = FALSE, smooth = NULL,
         intervals = FALSE, data = NULL)

riata_constrained(x, y = NULL, groups = NULL, radii = NULL, ..., data = NULL)
}
\arguments{
  \item{x}{a numeric matrix, a sparse matrix, a data frame or a formula. Factors and text are categories,
    and \code{NA} is a missing value.}
  \item{y}{the outcome, or the name of its column. For Cox, a \code{Surv} object or a matrix with the
    columns \code{time} and \code{status}. A binomial outcome may be a pair of counts: the events are the first
    in a formula, as in \code{glm}, and otherwise the second, as in glmnet. \code{cv.riata} also takes
    \link[=riata_models]{several outcomes}. After a formula, the data frame.}
  \item{groups}{a value for each row, or the name of a column. \code{"A/B"} nests B in A, and several names are
    crossed; so is \code{~ A/B + C}. The columns of a data frame are crossed, unless \code{nested = TRUE}.}
  \item{weights, offset, foldid}{a value for each row, or the name of a column, as are \code{event}, \code{entry},
    \code{trials}, \code{strata}, \code{cluster} and \code{id}. Beside a formula these, \code{groups} and
    \code{subset} are looked up in \code{data} first, and the formula may hold \code{strata()} and \code{cluster()}.
    Weights count rows, so under Cox a weight of 2 is two tied events. Beside a formula, a call such as
    \code{offset = log(days)} is worked out again in new rows.}
  \item{family}{\code{"gaussian"} (the default), \code{"binomial"}, \code{"poisson"}, \code{"multinomial"} or
    \code{"cox"}, or one of the first three as a \code{\link[stats]{family}} with its usual link. With
    \code{strata}, a binomial fit is conditional on those matched sets.}
  \item{alpha}{the l1 share of the elastic net.}
  \item{nlambda, lambda.min.ratio}{the default path: 100 values, down to 0.01 of the largest.}
  \item{lambda}{values to solve in place of the default path. Given one, and at most one tau,
    \code{cv.riata} fits just that model.}
  \item{tau}{the price of a deviation relative to a common effect; \code{Inf} allows none.
    \code{cv.riata} chooses among several: by default 0.5, 1, 2, 4 and \code{Inf}. With names, they are by grouping.}
  \item{standardize, intercept}{whether to scale the features, and whether to fit intercepts.}
  \item{penalty.factor}{a factor for each column of \code{x}, or for some by name or glob. 0 frees a
    column, and \code{Inf} leaves it out.}
  \item{type.measure}{\code{"deviance"}, \code{"mse"}, \code{"mae"}, \code{"auc"}, \code{"class"} or \code{"C"}.}
  \item{nfolds}{the number of folds: 10.}
  \item{blend}{whether to return the most accurate model, with curves and every feature, in place of the
    sparsest.}
  \item{smooth}{names or globs of numeric columns that get a curve in the sparse model. Use it in place of
    \code{ns}, \code{bs} or \code{poly}.}
  \item{intervals}{whether to find an interval for each selected effect, and to test whether the groups' effects
    differ. See \code{\link{summary.riata_model}}.}
  \item{radii}{the l1 radius of the common part, and then of each group by name, or else in sorted label
    order, whatever a factor's order of levels. Without them, they are cross-validated.}
  \item{...}{any of the arguments above, and further options by name, such as \code{seed}, \code{select},
    \code{relax}, \code{cluster}, \code{unpenalized}, \code{categorical}, \code{event_label},
    \code{group_weights}, \code{group_intercepts}, \code{rho}, \code{common}, \code{deviation}, \code{sets}, \code{solver}, \code{tol},
    \code{unit}, \code{folds_by_label}, \code{independent_rows}, \code{maxit} and \code{threads}. Without \code{seed}, the folds follow \code{set.seed}.
    \code{exclude}, \code{lower.limits}, \code{upper.limits} and \code{type.multinomial} are as in glmnet, and the
    first three may also name columns. A limit holds for each group's total effect.
    \code{subset} picks rows. \code{reference} gives, by column, the level that a category's effects are
    measured from. \code{missing} lists further marks or codes of a missing value, and \code{literal}
    those to take as they stand.}
  \item{data}{the data frame of a formula.}
}
\value{
  \code{riata} returns an object of class \code{"riata"}, with a value of \code{lambda}, \code{a0} (the
  common intercept), \code{df}, \code{objective}, \code{gap} and \code{converged} for each solution.
  Its sparse matrix \code{beta} has a column for each, holding the common effects and then each group's
  deviations, class after class.

  The others return a model, of class \code{"riata_model"}, or a list of them for several outcomes. It
  has \code{lambda}, \code{tau}, \code{objective}, \code{gap}, \code{iterations} and \code{notes}. With random
  group levels, \code{levels} holds their \code{variance}, the \code{noise}'s and the ratio \code{rho}. If it
  was cross-validated it is also a \code{"cv.riata"}, with \code{lambda.min}, \code{lambda.1se} and the
  curves in the data frame \code{cv}, whose column \code{folds} is 0 unless a tau was dropped after so many.
  A blend has \code{blend}: the weight and the error of each fit, and the dense one's variances.
  With nested or crossed groups, the data frame \code{groupings} has each one's tau and variance of levels.
}
\seealso{\code{\link{predict.riata}}, \code{\link{riata_curve}}, \code{\link{riata_adapt}},
  \code{\link{riata_compare}}, \code{\link{riata_save}}}
\examples{
d <- data.frame(age = rnorm(90), dose = rnorm(90), site = c("a", "b", "c"))
d$y <- d$age + 2 * d$dose * (d$site == "c") + rnorm(90)
cv.riata(y ~ ., d, groups = "site", nfolds = 3)
riata(as.matrix(d[1:2]), d$y, d$site, nlambda = 5)
}
