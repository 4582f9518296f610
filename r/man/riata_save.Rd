\name{riata_save}
\alias{riata_save}
\alias{riata_load}
\alias{riata_report}
\alias{riata_sql}
\title{Model Files and Reports}
\description{
  \code{riata_save} and \code{riata_load} write and read the model file that the command line, Go and
  Python also use. \code{riata_report} writes the findings as one HTML file that needs no network.
  \code{riata_sql} gives a query that predicts a database's rows, on SQLite or DuckDB.
}
\usage{
riata_save(object, file, ..., s = NULL)

riata_load(file)

riata_report(object, file, ..., s = NULL)

riata_sql(object, table, s = NULL)
}
\arguments{
  \item{object}{a fit. \code{riata_report} also takes several outcomes, or a comparison or a stability result alone.}
  \item{table}{the name of the table of rows, or of its schema and then itself.}
  \item{file}{a path.}
  \item{...}{results of \code{\link{riata_compare}} and \code{\link{riata_stability}} to include.}
  \item{s}{the lambda, as for \code{\link{riata_model}}.}
}
\value{\code{riata_load} returns a model, and \code{riata_sql} text. The others return \code{file}, invisibly.}
\examples{
x <- matrix(rnorm(300), 60)
file <- riata_save(riata(x, x[, 1] + rnorm(60)), tempfile(), s = 0.1)
riata_load(file)
unlink(file)
}
