\name{summary.riata_model}
\alias{summary.riata_model}
\alias{confint.riata_model}
\alias{tidy.riata_model}
\alias{glance.riata_model}
\alias{riata_plot_forest}
\alias{riata_plot_heatmap}
\title{A Paper's Table and Figures}
\description{
  The selected effects of a model, or of one for each outcome: every common effect once, and then its total in each
  group that deviates. \code{tidy} and \code{glance} are methods for the generics of broom.
}
\usage{
\method{summary}{riata_model}(object, s = NULL, features = NULL, top = NULL, ...)
\method{confint}{riata_model}(object, parm, level = 0.95, s = NULL, ...)
\method{tidy}{riata_model}(x, conf.int = NULL, conf.level = 0.95,
     exponentiate = FALSE, s = NULL, ...)
\method{glance}{riata_model}(x, s = NULL, ...)

riata_plot_forest(object, features = NULL, top = 25, per = c("sd", "unit"),
                  s = NULL, ...)

riata_plot_heatmap(object, features = NULL, top = 20, s = NULL, ...)
}
\arguments{
  \item{object, x}{a fit, of one outcome or of several.}
  \item{s}{the lambda, as for \code{\link{riata_model}}.}
  \item{features}{names or globs of the features to show.}
  \item{top}{about how many of the largest effects to show or, in the heat map, features. 0 shows all.}
  \item{parm}{the names or numbers of some of the effects. A group's is named as in \code{"dose in west"}.}
  \item{level, conf.level}{the confidence level, which can only be 0.95.}
  \item{conf.int}{whether to give intervals. By default, those of a fit that has them.}
  \item{exponentiate}{whether to give odds, rate or hazard ratios.}
  \item{per}{whether a number's effect is per standard deviation or per unit. An indicator's is that of having it.}
  \item{...}{for the plots, graphical parameters.}
}
\details{
  The intervals allow for each effect's having been selected. A fit has them if it was made with
  \code{intervals = TRUE}. Otherwise \code{confint} and \code{conf.int = TRUE} fit the same model again with them,
  which a fit that has been saved and read back cannot do.
}
\value{
  \code{summary} has \code{table}, a data frame of rounded text from the largest effect down, its \code{title} and
  \code{notes}, and the unrounded \code{effects}. \code{confint} returns a matrix.

  \code{tidy} has a row for each effect, with \code{estimate} per unit and \code{per.sd}, any \code{reference}
  level, and the \code{rows}, \code{carriers} and \code{events} that it rests on. \code{thin} marks one that rests
  on fewer than three. A common effect has an empty \code{group}.

  \code{glance} has a row for each outcome: its size, the \code{value} of its main cross-validated \code{measure},
  and the \code{p.value} of the test of whether the groups' effects differ.

  The plots return what they drew, invisibly. The heat map has the groups' deviations or, for several outcomes,
  their common effects.
}
\examples{
d <- data.frame(age = rnorm(150), dose = rnorm(150), site = c("a", "b", "c"))
d$y <- d$age + 2 * d$dose * (d$site == "c") + rnorm(150)
fit <- cv.riata(y ~ ., d, groups = site, nfolds = 3, intervals = TRUE)
summary(fit)
confint(fit)
riata_plot_forest(fit)
}
