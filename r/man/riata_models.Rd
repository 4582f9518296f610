\name{riata_models}
\alias{riata_models}
\alias{coef.riata_models}
\alias{predict.riata_models}
\alias{plot.riata_models}
\title{Many Outcomes}
\description{
  For several outcomes, \code{\link{cv.riata}} returns a list of models by outcome, which also acts as one object.
  \code{\link{riata_compare}}, \code{\link{riata_stability}}, \code{\link{riata_validate}},
  \code{\link{riata_report}} and the \link[=summary.riata_model]{tables and figures} all take it.
}
\usage{
\method{coef}{riata_models}(object, s = NULL, type = c("total", "common", "deviation"), ...)
\method{predict}{riata_models}(object, newx, s = NULL,
        type = c("link", "response", "class", "survival"),
        groups = NULL, newoffset = NULL, ..., newdata = NULL)
\method{plot}{riata_models}(x, ...)
}
\arguments{
  \item{object, x}{a fit of several outcomes.}
  \item{newx, newdata, s, type, groups, newoffset, ...}{as for \code{\link{predict.riata}}, or for
    \code{\link{riata_plot_heatmap}}.}
}
\value{
  A matrix with a column for each outcome or, where one outcome's result is itself a matrix, a list of those.
  \code{plot} draws the heat map of the common effects.
}
\examples{
d <- data.frame(age = rnorm(90), dose = rnorm(90), site = c("a", "b", "c"))
d$pain <- d$age - d$dose + rnorm(90)
d$sleep <- d$dose + rnorm(90)
fits <- cv.riata(cbind(pain, sleep) ~ ., d, groups = site, nfolds = 3)
fits
coef(fits, type = "common")
riata_stability(fits, resamples = 20)
}
