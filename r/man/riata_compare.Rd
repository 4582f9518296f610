\name{riata_compare}
\alias{riata_compare}
\alias{riata_stability}
\alias{plot.riata_comparison}
\alias{plot.riata_stability}
\title{Did Sharing Help, and Which Effects Are Stable?}
\description{
  \code{riata_compare} finds the nested cross-validated error of pooled, pooled with group intercepts,
  separate and shared fits. \code{riata_stability} finds how often each effect is selected from half of
  the rows.
}
\usage{
riata_compare(x, y = NULL, groups = NULL, ..., data = NULL)

riata_stability(x, y = NULL, groups = NULL, ..., data = NULL)

\method{plot}{riata_comparison}(x, ...)
\method{plot}{riata_stability}(x, top = 25, ...)
}
\arguments{
  \item{x, y, groups, data}{as for \code{\link{cv.riata}}. \code{x} may also be a fit, whose data and options are then
    used. For \code{plot}, \code{x} is a result.}
  \item{...}{the options of \code{\link{cv.riata}}, with \code{outer_folds} for a comparison, and
    \code{resamples}, \code{threshold} and \code{false_selections} for stability. For \code{plot},
    graphical parameters.}
  \item{top}{how many of the most frequent terms to draw.}
}
\value{
  A comparison has the data frames \code{overall} and \code{by_group}. A stability result has the data
  frame \code{terms}, and \code{false_selections}, a bound on the expected number that are stable by chance.
  Several outcomes give a list of those, which \code{as.data.frame} stacks and \code{\link{riata_report}} takes.
}
\examples{
d <- data.frame(age = rnorm(90), dose = rnorm(90), site = c("a", "b", "c"))
d$y <- d$age + 2 * d$dose * (d$site == "c") + rnorm(90)
riata_compare(y ~ ., d, groups = "site", nfolds = 3, outer_folds = 3)
riata_stability(y ~ ., d, groups = "site", resamples = 20)
}
