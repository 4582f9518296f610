package outcome

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"example.com/riata/internal/data"
)

// An Exposure summarises counts and their offset, to tell an exposure from its logarithm. Those of parts of
// the rows merge. The zero value holds no rows.
type Exposure struct {
	Weight, Counts, Entropy float64 // the sums of w, w*y and w*y*log(y)
	Least, Greatest         float64 // of the offset o
	// The sums of w*y*o and of w*y*log(o), the sum of w*o, and the logarithm of the sum of w*exp(o).
	AsGiven, AsLogged, Sum, LogSumExp float64
}

// AddAll takes in the rows of positive weight.
func (e *Exposure) AddAll(y, offset []float64, weight func(i int) float64) {
	for i := range y {
		if w := weight(i); w > 0 {
			e.add(y[i], offset[i], w)
		}
	}
}

func (e *Exposure) add(y, offset, weight float64) {
	row := Exposure{
		Weight: weight, Counts: weight * y, Least: offset, Greatest: offset,
		AsGiven: weight * y * offset, Sum: weight * offset, LogSumExp: offset + math.Log(weight),
	}
	if y > 0 {
		row.Entropy, row.AsLogged = weight*y*math.Log(y), weight*y*math.Log(max(offset, math.SmallestNonzeroFloat64))
	}
	e.Merge(row)
}

// Merge takes in other rows.
func (e *Exposure) Merge(other Exposure) {
	if e.Weight == 0 || other.Weight == 0 {
		*e = cmp.Or(*e, other)
		return
	}
	*e = Exposure{
		e.Weight + other.Weight, e.Counts + other.Counts, e.Entropy + other.Entropy, min(e.Least, other.Least), max(e.Greatest, other.Greatest),
		e.AsGiven + other.AsGiven, e.AsLogged + other.AsLogged, e.Sum + other.Sum,
		max(e.LogSumExp, other.LogSumExp) + math.Log1p(math.Exp(-math.Abs(e.LogSumExp-other.LogSumExp))),
	}
}

const (
	// widestLogExposure is a range of 13 powers of ten, which no exposures span.
	widestLogExposure = 30
	// largestLogExposure is the logarithm of 70 billion, which is more people or reads than there are.
	largestLogExposure = 25
	// narrowestExposure is the ratio of greatest to least under which counts cannot show that they follow an
	// exposure. The logarithms of populations are that narrow.
	narrowestExposure = 2
	// wholeYear bounds exposures that are parts of a year, or of a leap year. Few logarithms stay between 0 and that.
	wholeYear = 1.01
	// strongEvidence is a likelihood ratio of 150, and someEvidence one of 3.
	strongEvidence, someEvidence = 5, 1.1
)

var (
	logName      = regexp.MustCompile(`(?i:^l(og|n)|(^|[^a-z])(log|ln)|log$)|[a-z]L(og|n)`)
	exposureName = regexp.MustCompile(`(?i)expos|year|yrs|month|day|time|pop|follow|duration`)
)

// IsCalledOffset reports whether a column's name says that it is on the scale of a link.
func IsCalledOffset(column string) bool {
	return logName.MatchString(column) || strings.Contains(strings.ToLower(column), "offset")
}

// checkLogExposure refuses an offset that is nowhere negative, if it is too wide to be a logarithm, or if the
// counts are much likelier under its logarithm. Features can hide how the counts follow a true log exposure, so
// one passes that is called a logarithm, or under whose logarithm the counts are no likelier than with no offset.
func checkLogExposure(e Exposure, column string) error {
	if e.Least < 0 || e.Counts == 0 {
		return nil
	}
	if e.Greatest-e.Least <= widestLogExposure && (logName.MatchString(column) || !e.looksRaw(exposureName.MatchString(column))) {
		return nil
	}
	return &data.InputError{
		Column: column, Setting: "offset",
		Problem: fmt.Sprintf("runs from %.4g to %.4g, and looks like an exposure, but an offset is on the log scale", e.Least, e.Greatest),
		Hint:    "give the exposure's logarithm; if this is one already, start its name with log, or subtract its mean",
	}
}

// looksRaw compares the likelihoods of a common rate under the offset as given, and under its logarithm.
func (e *Exposure) looksRaw(isCalledExposure bool) bool {
	// halfDeviance is that of a common rate, given the sum of w*y*offset and the log of the sum of w*exp(offset).
	halfDeviance := func(products, logSum float64) float64 {
		return e.Entropy - products - e.Counts*(math.Log(e.Counts)-logSum)
	}
	given, logged, none := halfDeviance(e.AsGiven, e.LogSumExp), halfDeviance(e.AsLogged, math.Log(e.Sum)), halfDeviance(0, math.Log(e.Weight))
	dispersion := max(1, 2*logged/e.Weight)
	evidence := (given - logged) / dispersion
	// A logarithm is hardly ever a whole number.
	if e.Greatest == math.Trunc(e.Greatest) && e.Least == math.Trunc(e.Least) && e.Least > 0 || e.Greatest > largestLogExposure {
		return evidence > someEvidence
	}
	if e.Greatest < narrowestExposure*e.Least || logged >= none || isLogOfCount(e.Least) && isLogOfCount(e.Greatest) {
		return false
	}
	return evidence > strongEvidence || isCalledExposure && e.Greatest <= wholeYear && evidence > someEvidence
}

// isLogOfCount reports whether v is the logarithm of a whole number, to the six decimals that files often keep.
func isLogOfCount(v float64) bool {
	const rounding, mostOff = 1e-6, 0.01
	count := math.Exp(v)
	return math.Abs(count-math.Round(count)) <= min(rounding*count, mostOff)
}
