package private

import (
	"math"
	"slices"

	gonumfloats "gonum.org/v1/gonum/floats"

	"example.com/riata/federate/internal/job"
	"example.com/riata/internal/mpc"
)

// A frame brings a column, whatever its magnitude, to a norm of at most 1 over the joined table. So no
// entry of the Gram matrix passes 1, at any number of rows. A frame can be read from the results, so it
// is coarse. The exact centring and scaling happen in shares.
type frame struct {
	// mean fills in missing values. center is within about half a spread of it or, without an intercept, 0.
	mean, center float64
	// unit is a power of two, and at least the root mean square about the center.
	unit float64
}

// noExponent stands for the exponent of 0.
const noExponent = -2000

// offsets returns the values less the center, with the mean in place of missing ones.
func (fr frame) offsets(values []float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		if math.IsNaN(v) {
			v = fr.mean
		}
		out[i] = v - fr.center
	}
	return out
}

// spread is the root mean square that the values give to a table of so many rows.
func (fr frame) spread(values []float64, rows int) float64 {
	return gonumfloats.Norm(fr.offsets(values), 2) / math.Sqrt(float64(rows))
}

// quantum is what 1 unit becomes in the shared data of a table of so many rows.
func quantum(rows int) float64 { return (1 << mpc.Fraction) / math.Sqrt(float64(rows)) }

// exponent returns the least e for which 2^e is above the spread.
func exponent(spread float64) int {
	if spread == 0 {
		return noExponent
	}
	_, e := math.Frexp(spread)
	return e
}

func unitOf(exponent int) float64 {
	if exponent < -1000 {
		return 1
	}
	return math.Ldexp(1, exponent)
}

func (f *fit) agreeFrames() error {
	columns := f.ownColumns()
	if f.rowSplit {
		f.frames = f.pooledFrames(columns)
	} else if f.hidden {
		f.frames = f.matchedFrames(columns)
	}
	for _, values := range columns[min(len(columns), len(f.frames)):] {
		f.frames = append(f.frames, f.ownFrame(values))
	}
	if _, count := f.featuresOf(f.Self()); len(f.frames) > count && f.site.Data != nil {
		f.frames, f.outcome = f.frames[:count], f.outcomeFrame(f.frames[count])
	}
	if !f.rowSplit {
		// Every site needs the outcome's unit to read its coefficients.
		f.outcome.unit = unitOf(announce(f.session, openUnits, f.site.Layout.OutcomeAt, f.sites, exponent(f.outcome.unit)-1))
	}
	return f.shareWeights()
}

// aboutMean returns the frame, with no unit, that is centred on the values' own mean.
func aboutMean(values []float64) frame {
	first := slices.IndexFunc(values, func(v float64) bool { return !math.IsNaN(v) })
	if first < 0 {
		return frame{}
	}
	start := frame{mean: values[first], center: values[first]}
	mean := start.mean + gonumfloats.Sum(start.offsets(values))/float64(countObserved(values))
	return frame{mean: mean, center: mean}
}

// ownFrame frames a column that the site holds whole.
func (f *fit) ownFrame(values []float64) frame {
	fr := aboutMean(values)
	if spread := fr.spread(values, f.rows); spread > 0 {
		step := unitOf(exponent(spread) - 1)
		fr.center = step * math.Round(fr.mean/step)
	}
	if f.options.NoIntercept {
		fr.center = 0
	}
	fr.unit = unitOf(exponent(fr.spread(values, f.rows)))
	return fr
}

func countObserved(values []float64) int {
	count := 0
	for _, v := range values {
		if !math.IsNaN(v) {
			count++
		}
	}
	return count
}

// pooledFrames frames the columns of a row split. Each centre is the pooled mean, to a step of about one spread.
// The second pass measures from the first one's centre, so that a column that barely varies keeps its digits.
func (f *fit) pooledFrames(columns [][]float64) []frame {
	frames := make([]frame, f.features+1)
	if !f.options.NoIntercept {
		spreads := f.poolExponents(columns, func(j int) frame { return aboutMean(columns[j]) })
		for range 2 {
			f.poolUnits(frames, columns)
			f.poolCentres(frames, columns, spreads)
		}
	}
	f.poolUnits(frames, columns)
	return frames
}

// poolCentres moves each centre, by whole steps, to the pooled mean.
func (f *fit) poolCentres(frames []frame, columns [][]float64, spreads []int) {
	// One pass finds at most passBits of a mean. Factors have factorBits places.
	const passBits, factorBits = 30, 62
	var local, factors []mpc.Word
	var steps []float64
	for j, values := range columns {
		fr := frames[j]
		step := max(math.Ldexp(1, spreads[j]-1), math.Ldexp(fr.unit, -passBits))
		steps, factors = append(steps, step), append(factors, mpc.Nearest(math.Ldexp(fr.unit/step/quantum(f.rows), factorBits)))
		local = append(local, mpc.Nearest(gonumfloats.Sum(fr.offsets(values))/fr.unit*quantum(f.rows)))
	}
	for _, values := range columns {
		local = append(local, mpc.Int(countObserved(values)))
	}
	pooled := f.pool(2*len(frames), local)
	means := f.divide(pooled.Row(0, len(frames)), pooled.Row(1, len(frames)))
	moves := f.Round(f.Mask(means, f.Input(f.chooser, len(frames), factors)), factorBits)
	for j, move := range f.Open(openCentres, moves, f.sites) {
		frames[j].center += move.Float() * steps[j]
		frames[j].mean = frames[j].center
	}
}

// poolUnits sets each unit from the largest of the sites' spreads.
func (f *fit) poolUnits(frames []frame, columns [][]float64) {
	for j, e := range f.poolExponents(columns, func(j int) frame { return frames[j] }) {
		frames[j].unit = unitOf(e)
	}
}

// poolExponents opens, for each column, the exponent of the largest of the sites' spreads in a frame.
func (f *fit) poolExponents(columns [][]float64, about func(j int) frame) []int {
	var local []mpc.Word
	for j, values := range columns {
		local = append(local, mpc.Int(exponent(about(j).spread(values, f.rows)*math.Sqrt(float64(len(f.sites))))))
	}
	var all []mpc.Vec
	for _, site := range f.sites {
		all = append(all, f.Input(site, f.features+1, local))
	}
	var exponents []int
	for _, e := range f.Open(openUnits, f.Max(transposed(mpc.Concat(all...), len(all), f.features+1), len(all)), f.sites) {
		exponents = append(exponents, int(e.Float()))
	}
	return exponents
}

// pool adds up n values from each site.
func (s *session) pool(n int, local []mpc.Word) mpc.Vec {
	sum := mpc.Zeros(n)
	for _, site := range s.sites {
		sum.SetSum(sum, s.Input(site, n, local))
	}
	return sum
}

// divide returns sums of shared data over secret counts of rows, and 0 for an empty sum.
func (f *fit) divide(sums, counts mpc.Vec) mpc.Vec {
	const rowBits = 24
	root := f.InvSqrt(counts.Times(mpc.Power(mpc.Fraction-rowBits)), -rowBits/2, 0, mpc.Full)
	return f.Truncate(f.Product(f.Product(sums, root), root).Partial(), rowBits)
}

// shareWeights shares the price of leaving features unscaled: a coefficient of the framed column costs
// 1/unit.
func (f *fit) shareWeights() error {
	f.weights, f.units = f.Fill(f.width(), 1), f.Fill(f.width(), 1)
	if !f.options.NoStandardize {
		return nil
	}
	for j, fr := range f.frames {
		if f.site.Data != nil && (fr.unit < minUnit || fr.unit > maxUnit) {
			return job.WithFeature(f.site.Data, j, job.Refuse(
				"without standardising, the private protocol needs each feature's spread to be from %.2g to %g, and that of %q is not; rescale it, or standardise",
				minUnit, maxUnit, job.ColumnName(f.site.Data, j)))
		}
	}
	for _, site := range f.featureOwners() {
		first, count := f.featuresOf(site)
		f.units.Slice(first, first+count).Set(f.inputReals(site, count, func(j int) float64 { return f.frames[j].unit }))
		f.weights.Slice(first, first+count).Set(f.inputReals(site, count, func(j int) float64 { return 1 / f.frames[j].unit }))
	}
	return nil
}

// featureOwners returns sites that hold, between them, each feature once.
func (f *fit) featureOwners() []int {
	if f.rowSplit {
		return f.sites[:1]
	}
	return f.sites
}

// transposed transposes each of the rows by columns matrices in x.
func transposed(x mpc.Vec, rows, columns int) mpc.Vec {
	return x.Gather(x.Len(), func(i int) int {
		within := i % (rows * columns)
		return i - within + within%rows*columns + within/rows
	})
}
