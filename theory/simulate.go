// Package theory holds the data sharing model's theory as numbers: simulated data with a known
// truth, Gaussian widths and sample sizes, and the experiments of "High Dimensional Data
// Enrichment: Interpretable, Fast, and Data-Efficient".
package theory

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"example.com/riata/internal/outcome"
	"gonum.org/v1/gonum/floats"
)

// maxCells bounds a simulated matrix to 16 GB.
const maxCells = 2e9

// Simulation describes data drawn from the model. Features are standard normal, and so is each
// non-zero coefficient before scaling; supports are uniform at random.
type Simulation struct {
	Groups, Rows, Features int // Rows is per group

	CommonNonzeros    int
	DeviationNonzeros int // per group

	// Correlation is that of neighbouring columns. Columns k apart have its k-th power.
	Correlation float64

	// SignalToNoise is the variance of the linear predictor over that of the noise, and 0 adds no
	// noise. The other families bring their own noise, so there the coefficients are scaled to give
	// the predictor a variance of SignalToNoise (binomial, Cox) or log(1+SignalToNoise)/2 (Poisson),
	// and 0 counts as 1.
	SignalToNoise float64

	Family string // gaussian (or empty), binomial, poisson or cox
	Seed   uint64
}

// Draw is one simulated data set and the truth behind it. Rows are ordered by group.
type Draw struct {
	X      [][]float64 // one slice per feature
	Y      []float64   // under Cox, the time
	Event  []float64   // under Cox, 1 for an event and 0 for a censored time
	Starts []int       // group g is rows Starts[g]:Starts[g+1]

	Common     []float64
	Deviations [][]float64
}

// Draw simulates the data. The same Simulation always gives the same Draw.
func (s Simulation) Draw() (*Draw, error) {
	if err := s.validate(); err != nil {
		return nil, err
	}
	rng := rand.New(rand.NewPCG(s.Seed, 0x7269617461))
	d := &Draw{Common: sparseNormal(rng, s.Features, s.CommonNonzeros), Starts: []int{0}}
	for g := range s.Groups {
		d.Deviations = append(d.Deviations, sparseNormal(rng, s.Features, s.DeviationNonzeros))
		d.Starts = append(d.Starts, (g+1)*s.Rows)
	}
	d.X = correlatedColumns(rng, s.Groups*s.Rows, s.Features, s.Correlation)
	d.Y = d.predictor()
	s.respond(rng, d)
	return d, nil
}

func (s Simulation) validate() error {
	switch {
	case s.Groups < 1 || s.Rows < 1 || s.Features < 1:
		return fmt.Errorf("groups, rows and features must each be at least 1, not %d, %d and %d",
			s.Groups, s.Rows, s.Features)
	case float64(s.Groups)*float64(s.Rows)*float64(s.Features) > maxCells:
		return fmt.Errorf("%d groups x %d rows x %d features is over the limit of %.0f values",
			s.Groups, s.Rows, s.Features, maxCells)
	case min(s.CommonNonzeros, s.DeviationNonzeros) < 0 || max(s.CommonNonzeros, s.DeviationNonzeros) > s.Features:
		return fmt.Errorf("the numbers of non-zero effects (%d common, %d per group) must be between 0 and the %d features",
			s.CommonNonzeros, s.DeviationNonzeros, s.Features)
	case !(math.Abs(s.Correlation) < 1):
		return fmt.Errorf("the correlation must be above -1 and below 1, not %g", s.Correlation)
	case !(s.SignalToNoise >= 0) || math.IsInf(s.SignalToNoise, 1):
		return fmt.Errorf("the signal-to-noise ratio must be finite and at least 0, not %g", s.SignalToNoise)
	}
	family := outcome.Name(s.Family).Family()
	if family == nil {
		return fmt.Errorf("unknown family %q: use one of %s", s.Family, strings.Join(outcome.Names(), ", "))
	}
	if !family.Squared && family.Draw == nil {
		return fmt.Errorf("the %s family cannot be simulated", s.Family)
	}
	return nil
}

func sparseNormal(rng *rand.Rand, size, nonzeros int) []float64 {
	b := make([]float64, size)
	for _, j := range rng.Perm(size)[:nonzeros] {
		b[j] = rng.NormFloat64()
	}
	return b
}

func correlatedColumns(rng *rand.Rand, rows, features int, correlation float64) [][]float64 {
	cells := make([]float64, rows*features)
	for i := range cells {
		cells[i] = rng.NormFloat64()
	}
	x := make([][]float64, features)
	for j := range x {
		x[j] = cells[j*rows : (j+1)*rows : (j+1)*rows]
		if j > 0 && correlation != 0 {
			floats.Scale(math.Sqrt(1-correlation*correlation), x[j])
			floats.AddScaled(x[j], correlation, x[j-1])
		}
	}
	return x
}

func (d *Draw) predictor() []float64 {
	eta := make([]float64, len(d.X[0]))
	for g, deviation := range d.Deviations {
		lo, hi := d.Starts[g], d.Starts[g+1]
		for j, b := range deviation {
			b += d.Common[j]
			if b != 0 {
				floats.AddScaled(eta[lo:hi], b, d.X[j][lo:hi])
			}
		}
	}
	return eta
}

// respond turns the linear predictor, held in d.Y, into the family's outcome.
func (s Simulation) respond(rng *rand.Rand, d *Draw) {
	signal := floats.Norm(d.Y, 2) / math.Sqrt(float64(len(d.Y)))
	ratio, family := s.SignalToNoise, outcome.Name(s.Family).Family()
	if family.Squared {
		if ratio > 0 {
			noise := 1.0
			if signal > 0 {
				noise = signal / math.Sqrt(ratio)
			}
			for i := range d.Y {
				d.Y[i] += noise * rng.NormFloat64()
			}
		}
		return
	}

	if ratio == 0 {
		ratio = 1
	}
	if !family.HasEvents() { // counts, whose spread grows with their mean
		ratio = math.Log1p(ratio) / 2
	}
	if signal > 0 {
		for _, v := range append([][]float64{d.Y, d.Common}, d.Deviations...) {
			floats.Scale(math.Sqrt(ratio)/signal, v)
		}
	}
	for i, eta := range d.Y {
		y, event := family.Draw(rng, eta)
		d.Y[i] = y
		if family.Survival {
			d.Event = append(d.Event, event)
		}
	}
}
