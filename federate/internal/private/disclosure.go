package private

import (
	"encoding/json"
	"slices"

	"example.com/riata/federate/internal/job"
	"example.com/riata/federate/study"
	"example.com/riata/internal/mpc"
)

// These are the only values that the protocol reveals. Each has a row in docs/privacy.md.
const (
	openPlan         mpc.Purpose = "plan"
	openUnits        mpc.Purpose = "units"
	openLabels       mpc.Purpose = "labels"
	openWeights      mpc.Purpose = "weights"
	openCentres      mpc.Purpose = "centres"
	openPrice        mpc.Purpose = "price"
	openMeans        mpc.Purpose = "means"
	openPrecision    mpc.Purpose = "precision flags"
	openPass         mpc.Purpose = "pass bits"
	openLimit        mpc.Purpose = "limit bits"
	openLambda       mpc.Purpose = "lambda"
	openRho          mpc.Purpose = "rho"
	openCurve        mpc.Purpose = "curve"
	openSteps        mpc.Purpose = "search steps"
	openShuffled     mpc.Purpose = "shuffled order"
	openCoefficients mpc.Purpose = "coefficients"
	openScales       mpc.Purpose = "scales"
	openObjective    mpc.Purpose = "objective"
	openPredictions  mpc.Purpose = "predictions"
)

// An audience lists the parties to which values may be opened.
type audience struct {
	everyone, sites []int
	// chooser is the first site with data. Its part of the model records lambda, the curve and the objective.
	chooser int
	// recipient receives predictions, and is empty if the study makes none.
	recipient []int
	rowSplit  bool
	// hidden says that the sites do not know who matched.
	hidden bool
}

func newAudience(p *job.Party) audience {
	a := audience{sites: p.Study.DataSites(), rowSplit: p.Study.Split == study.Rows, hidden: p.Hidden != nil}
	a.chooser = a.sites[0]
	for party, site := range p.Study.Sites {
		a.everyone = append(a.everyone, party)
		if site.Name == p.Study.Results.Predictions {
			a.recipient = []int{party}
		}
	}
	return a
}

// disclosures is the allow-list: who may learn what.
func (a audience) disclosures() map[mpc.Purpose][]int {
	allowed := map[mpc.Purpose][]int{
		openPlan: a.everyone, openPrecision: a.everyone, openPass: a.everyone, openLimit: a.everyone, openSteps: a.everyone,
		openShuffled: a.everyone,
		openUnits:    a.sites, openPrice: a.sites, openMeans: a.sites, openCoefficients: a.sites, openScales: a.sites,
		openLambda: {a.chooser}, openRho: {a.chooser}, openCurve: {a.chooser}, openObjective: {a.chooser},
		openWeights: a.everyone, openLabels: a.sites, openPredictions: a.recipient,
	}
	if a.rowSplit || a.hidden {
		allowed[openCentres] = a.sites
	}
	return allowed
}

// announce passes a value in the clear, and returns the zero value at the parties not listed.
func announce[T any](s *session, why mpc.Purpose, from int, to []int, value T) (heard T) {
	text, _ := json.Marshal(value) // a failure leaves no text, which its readers refuse
	text = s.Announce(why, from, to, text)
	if slices.Contains(to, s.Self()) && json.Unmarshal(text, &heard) != nil {
		s.malformed(from)
	}
	return heard
}

func (s *session) malformed(from int) { s.Blame(from, "sent a malformed message") }

// flags opens secret bits to every party. After a failure they are all set.
func (s *session) flags(why mpc.Purpose, bits mpc.Vec) []bool {
	flags := make([]bool, bits.Len())
	for i, bit := range s.Open(why, bits, s.everyone) {
		flags[i] = bit != mpc.Word{} || s.Err() != nil
	}
	return flags
}

// breaks reports, to every party, whether any of the margins is negative.
func (s *session) breaks(margins mpc.Vec) bool {
	return s.flags(openLimit, s.AnyNegative(margins, margins.Len()))[0]
}

// reals opens x to the parties listed, rounded to so many binary places, and returns nil elsewhere.
func (s *session) reals(why mpc.Purpose, x mpc.Vec, places uint, to ...int) []float64 {
	return floats(s.Open(why, s.Round(x, mpc.Fraction-places), to), places)
}

func floats(words []mpc.Word, places uint) []float64 {
	var values []float64
	for _, w := range words {
		values = append(values, w.Float()/mpc.Power(places).Float())
	}
	return values
}

// inputReals shares the owner's n real numbers.
func (s *session) inputReals(owner, n int, value func(i int) float64) mpc.Vec {
	var words []mpc.Word
	for i := 0; i < n && s.Self() == owner; i++ {
		words = append(words, mpc.Fixed(value(i)))
	}
	return s.Input(owner, n, words)
}
