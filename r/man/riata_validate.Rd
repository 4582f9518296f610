\name{riata_validate}
\alias{riata_validate}
\alias{plot.riata_validation}
\alias{fitted.riata_model}
\alias{residuals.riata_model}
\alias{augment.riata_model}
\title{Validation, Fitted Values and Residuals}
\description{
  \code{riata_validate} scores a model on other rows or, without any, gives the scores from its own folds. The
  others give a value for each row. \code{augment} is a method for the generic of broom.
}
\usage{
riata_validate(object, newdata = NULL, y = NULL, time = NULL, s = NULL, ...)

\method{plot}{riata_validation}(x, ...)
\method{fitted}{riata_model}(object, type = c("response", "link"), held_out = FALSE,
       s = NULL, ...)
\method{residuals}{riata_model}(object, type = NULL, newdata = NULL, y = NULL, s = NULL, ...)
\method{augment}{riata_model}(x, data = NULL, newdata = NULL,
        type.predict = c("response", "link"), type.residuals = NULL,
        s = NULL, ...)
}
\arguments{
  \item{object, x}{a fit, of one outcome or of several. For \code{plot}, a validation.}
  \item{newdata}{other rows, as for \code{\link{predict.riata}}. A fit that has been saved and read back holds no
    rows of its own.}
  \item{y}{their outcome, unless they hold its columns.}
  \item{time}{the time of a survival model's Brier score and calibration on \code{newdata}.}
  \item{s}{the lambda, as for \code{\link{riata_model}}.}
  \item{type, type.predict, type.residuals}{the scale of fitted values, or the kind of residuals:
    \code{"deviance"} (the default), \code{"pearson"}, \code{"response"} or, the default for Cox, \code{"martingale"}.
    They allow for a row's trials, but not for its weight, which counts rows.}
  \item{held_out}{whether to give each row's prediction by the model without its fold.}
  \item{data}{the training rows, to add the columns to. By default, the data frame that was fitted.}
  \item{...}{with \code{newdata}, any of \code{groups}, \code{offset}, \code{weights}, \code{event}, \code{entry},
    \code{trials}, \code{strata}, \code{cluster} and \code{id} that it lacks. For \code{plot}, graphical parameters.}
}
\value{
  A validation has the data frames \code{scores}, \code{calibration}, \code{roc} and \code{survival}, and its plot is
  the calibration. Each score has a 95\% interval and the \code{baseline} of the groups' levels alone, over all rows
  and then by group. For several outcomes, \code{riata_validate} returns their scores in one data frame.

  \code{augment} adds \code{.fitted} and \code{.resid}, and for training rows \code{.held.out} and \code{.fold}. A row
  that took no part has \code{NA}.
}
\examples{
d <- data.frame(age = rnorm(200), site = c("a", "b"))
d$ill <- d$age + rlogis(200) > 0
fit <- cv.riata(ill ~ age, d[1:120, ], groups = site, family = binomial, nfolds = 3)
riata_validate(fit)
plot(riata_validate(fit, d[121:200, ]))
head(fitted(fit, held_out = TRUE))
}
