\name{riata_adapt}
\alias{riata_adapt}
\alias{riata_groups}
\title{Add Groups to a Model}
\description{
  \code{riata_adapt} gives each new group its level, its deviations and, for Cox, a baseline, from its own
  rows and without the training data. The model's own groups stay as they are. \code{riata_groups} lists a
  model's groups.
}
\usage{
riata_adapt(object, newx, y = NULL, groups = NULL, weights = NULL,
            newoffset = NULL, event = NULL, entry = NULL, s = NULL, ...)

riata_groups(object, s = NULL)
}
\arguments{
  \item{object}{a fit with groups.}
  \item{newx}{the new groups' rows, as for \code{\link{predict.riata}}.}
  \item{y, groups, weights, newoffset, event, entry}{a value for each row, or the name of a column. Each is
    needed if the fit had it, unless \code{newx} has the fit's columns for it. One group label serves every
    row. For Cox, \code{y} may be a \code{Surv} object.}
  \item{...}{\code{trials} or \code{strata}, in the same way.}
  \item{s}{the lambda, as for \code{\link{riata_model}}.}
}
\value{
  \code{riata_adapt} returns a model. \code{riata_groups} returns a data frame with each group's rows, events,
  cross-validated score and level, and whether it was adapted.
}
\examples{
d <- data.frame(age = rnorm(120), site = c("a", "b", "c", "d"))
d$y <- d$age + c(0, 1, 2, 4) + rnorm(120)
fit <- cv.riata(y ~ age, d, groups = site, subset = site != "d", nfolds = 3)
riata_groups(riata_adapt(fit, d[d$site == "d", ]))
}
