package release

import (
	"cmp"
	"math"
	"slices"

	"example.com/riata"
	"example.com/riata/federate/study"
	"example.com/riata/internal/spec"
)

// What a released number costs, in bits.
//
// A coefficient's leading digits would be the same in any sample from the population. They are the finding. What
// tells these people's values from others' lies within the coefficient's sampling range, so its price is the
// logarithm of the number of steps in that range.
const (
	// SamplingRange is the width of that range, in units of the outcome's spread over the root of the rows. A
	// normal variable has the entropy of a uniform one that is about 4 standard deviations wide.
	SamplingRange = 4
	// ExactBits is the price of a number that is not rounded: its 24 binary places, its sign and one whole digit.
	ExactBits = 26
	// FinestBits and CoarsestBits bound the price of a rounded coefficient. At the coarsest, the step is
	// about one standard error of a model that explains nothing.
	FinestBits, CoarsestBits = 13, 2
	// SummaryBits is the price of a lambda, an error or a rho that is rounded to about a standard error.
	SummaryBits = 3
	// DecisionBits is the price of learning how finely a result was rounded and what it cost, or that it was refused.
	DecisionBits = 6
	// UnitBits is the price of the power of two that coefficients are measured in, where the fit itself sets that.
	UnitBits = 2
)

// outcomeWeight is how much more a bit counts against the outcome. Every coefficient is an equation in the
// outcome directly, and in a feature only through that feature's effect.
const outcomeWeight = 1.5

// WholeLeaves reports whether any party other than a site receives the whole model.
func WholeLeaves(s *study.Study, site int) bool {
	own := s.Sites[site].Key
	return s.Lead != own && s.ReceivesModel(s.Lead) ||
		slices.ContainsFunc(s.Sites, func(other study.Site) bool { return other.Key != own && s.ReceivesModel(other.Key) })
}

// A Summary is what others learn of a site beside the coefficients.
type Summary struct {
	// Decisions is in bits.
	Decisions float64
	// Exact and Rough count the further numbers in a summary of each kind. They go to the first site, and with the
	// whole model. A rough summary has no loss or objective, since their bits are worth more as coefficients.
	Exact, Rough int
}

// SummaryOf returns a site's Summary in a fit with so many taus.
func SummaryOf(s *study.Study, site, taus int) Summary {
	const lossAndObjective = 2
	summary, o := Summary{Decisions: DecisionBits}, s.Options.WithDefaults()
	if spec.CrossValidates(o) {
		summary.Decisions += math.Log2(float64(2 * taus * cmp.Or(len(o.Lambdas), o.PathLength))) // a path may be extended
		summary.Rough += 4                                                                       // the largest lambda, its error, and the chosen error with its own
	}
	if !o.Family.Family().Squared || s.Roles.Weights != "" {
		summary.Decisions += UnitBits
	}
	if s.Roles.Group != "" && o.GroupIntercepts == riata.Random && !o.NoIntercept && o.Rho == nil && !o.Family.Family().Survival {
		summary.Rough++ // rho
	}
	if site == s.DataSites()[0] && !WholeLeaves(s, site) {
		return Summary{Decisions: summary.Decisions}
	}
	summary.Exact = summary.Rough + lossAndObjective
	return summary
}

// RoughBits is the price of the decisions and a rough summary.
func (s Summary) RoughBits() float64 { return s.Decisions + float64(s.Rough*SummaryBits) }

// leastBits is the price of the emptiest fit, which has one intercept.
func leastBits(s *study.Study, site int) float64 {
	return SummaryOf(s, site, 1).RoughBits() + CoarsestBits + 1
}

// affordable returns about how many non-zero coefficients so many bits leave room for, in a dense model that is
// rounded as far as it may be.
func affordable(s *study.Study, site int, bits float64) int {
	if bits < leastBits(s, site) {
		return 0
	}
	return 1 + int((bits-leastBits(s, site))/(CoarsestBits+SupportCodes()[0].Active))
}

// A SupportCode prices the knowledge of which coefficients are zero: so many bits for each that is not, and
// so many for each that is.
type SupportCode struct{ Active, Zero float64 }

// SupportCodes returns codes that suit models from dense to very sparse. The cheapest counts.
func SupportCodes() []SupportCode {
	var codes []SupportCode
	for _, share := range []float64{7.0 / 8, 1.0 / 2, 1.0 / 8, 1.0 / 64, 1.0 / 1024} {
		codes = append(codes, SupportCode{-math.Log2(share), -math.Log2(1 - share)})
	}
	return codes
}

// A Load is how much a release says about one site's columns, or how much it may.
type Load struct {
	// Columns counts bits against the site's discrete features and outcome, and Groups against its group column.
	Columns float64 `json:"columns"`
	Groups  float64 `json:"groups"`
	// Equations counts non-zero coefficients against its continuous columns, which have an unknown for each row.
	Equations float64 `json:"equations"`
}

// Unlimited is the allowance where there is nothing to protect. It is above any load, and fits in fixed point.
const Unlimited = 1 << 40

// Entropy returns the bits needed to say which rows have which value, given how many have each. A column's
// mean and scale follow from those counts, so this has already paid for them.
func Entropy(counts ...int) float64 {
	rows, bits := 0, 0.0
	for _, count := range counts {
		rows += count
		bits -= logFactorial(count)
	}
	return bits + logFactorial(rows)
}

func logFactorial(n int) float64 {
	value, _ := math.Lgamma(float64(n + 1))
	return value / math.Ln2
}
