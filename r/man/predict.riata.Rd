\name{predict.riata}
\alias{predict.riata}
\alias{predict.riata_model}
\alias{coef.riata}
\alias{coef.riata_model}
\alias{plot.riata}
\alias{plot.riata_model}
\alias{print.riata}
\alias{as.data.frame.riata}
\alias{as.data.frame.riata_model}
\alias{riata_model}
\alias{riata_explain}
\title{Use a Fit}
\description{
  Predictions, coefficients and plots of a path or a model. \code{riata_model} gives the model at one
  lambda, and \code{riata_explain} each row's largest contributions.
}
\usage{
\method{predict}{riata}(object, newx, s = NULL,
        type = c("link", "response", "class", "survival"),
        groups = NULL, newoffset = NULL, times = NULL, ..., newdata = NULL)
\method{predict}{riata_model}(object, newx, s = NULL,
        type = c("link", "response", "class", "survival"),
        groups = NULL, newoffset = NULL, times = NULL, strata = NULL,
        id = NULL, entry = NULL, ..., newdata = NULL)
\method{coef}{riata}(object, s = NULL, type = c("total", "common", "deviation"), ...)
\method{coef}{riata_model}(object, s = NULL, type = c("total", "common", "deviation"), ...)
\method{plot}{riata}(x, top = 50, ...)
\method{plot}{riata_model}(x, ...)
\method{print}{riata}(x, digits = 4, ...)
\method{as.data.frame}{riata}(x, ...)
\method{as.data.frame}{riata_model}(x, ...)

riata_model(object, s = NULL)

riata_explain(object, newx, s = NULL, groups = NULL, newoffset = NULL, top = 5)
}
\arguments{
  \item{object, x}{a result of \code{\link{riata}}, \code{\link{cv.riata}} or \code{\link{riata_load}}.}
  \item{newx, newdata}{the new rows. Columns are matched by name or, if they have none, by position.}
  \item{s}{values of lambda or, for a model, one value, \code{"lambda.min"} or \code{"lambda.1se"}. The
    default is the whole path, or the chosen model. A lambda that was not solved is solved now, which a
    fit that has been saved and read back cannot do; it does keep the models of both rules.}
  \item{type}{what to predict, or which coefficients to give.}
  \item{groups, newoffset}{a value for each new row, unless \code{newx} has the fit's columns for them.
    One group label serves every row. Several groupings take a data frame or a list, with a column for each.}
  \item{strata, id, entry}{the same, for survival curves. Rows with an entry that share an id get their subject's
    one curve.}
  \item{times}{the times at which to give the chance of survival.}
  \item{top}{how many of the largest coefficients or contributions to show.}
  \item{digits}{the significant digits to print.}
  \item{...}{for \code{plot}, graphical parameters. \code{predict} and \code{coef} refuse other arguments.}
}
\value{
  \code{predict} returns a vector for a model, a matrix of rows by lambdas for a path, and a matrix of
  rows by times for survival. A multinomial fit has a column for each class, before that of the lambdas.
  A group or a category that training did not see gives a warning.

  \code{coef} returns a sparse matrix whose first row is the intercept. For the common part, or without
  groups, it has a column for each lambda. Otherwise it has a column for each group, and several lambdas
  give a list of such matrices. A multinomial fit gives a list by class. A nested group's total holds the
  deviations of those that it lies in; a row of crossed groups takes the deviations of each.

  \code{as.data.frame} and \code{riata_explain} return data frames.
}
\examples{
x <- matrix(rnorm(300), 60)
site <- rep(1:2, 30)
fit <- riata(x, x[, 1] * site + rnorm(60), site)
coef(fit, s = 0.1)
predict(fit, x[1:2, ], s = c(0.2, 0.1), groups = site[1:2])
plot(fit)
}
