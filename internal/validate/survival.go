package validate

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"example.com/riata/internal/each"
	"example.com/riata/internal/model"
)

// Horizon returns the median time of the events, at which risks are judged unless another is named. It is 0 if there are none.
func Horizon(times, events, weights []float64) float64 {
	var seen []float64
	for i, time := range times {
		if events[i] > 0 && weights[i] > 0 {
			seen = append(seen, time)
		}
	}
	if seen == nil {
		return 0
	}
	slices.Sort(seen)
	return seen[(len(seen)-1)/2]
}

// Risk returns the chance of an event, given the linear predictor and the cumulative baseline hazard.
func Risk(link, hazard float64) float64 { return -math.Expm1(-math.Exp(link + math.Log(hazard))) }

// A lifeTable holds the Kaplan-Meier estimates at each distinct time.
type lifeTable []life

type life struct {
	time float64
	// survival and uncensored are the chances of no event, and of no censoring, up to and including the time. Events
	// come before censoring at one time.
	survival, uncensored float64
	// greenwood is the variance of the logarithm of survival.
	greenwood float64
	atRisk    int
}

func (r *Rows) lifeTable() (table lifeTable) {
	order, times := indices(len(r.Y)), slices.Clone(r.Y)
	floats.ArgsortStable(times, order)
	entering, entries := indices(len(r.Y)), slices.Clone(r.Entry)
	if entries == nil {
		entries = slices.Repeat([]float64{math.Inf(-1)}, len(r.Y))
	}
	floats.ArgsortStable(entries, entering)
	now, weight, count := life{survival: 1, uncensored: 1}, 0.0, 1/floats.Dot(r.shares, r.shares)
	for at, entered := 0, 0; at < len(order); {
		for ; entered < len(entries) && entries[entered] < times[at]; entered++ {
			weight += r.shares[entering[entered]]
		}
		now.time, now.atRisk = times[at], entered-at
		var events, censored float64
		for ; at < len(order) && times[at] == now.time; at++ {
			i := order[at]
			events, censored = events+r.shares[i]*r.Event[i], censored+r.shares[i]*(1-r.Event[i])
		}
		if entered == at { // nobody is left, whatever rounding says
			weight = events + censored
		}
		now.survival *= 1 - events/weight
		now.greenwood += events / (weight * (weight - events) * count)
		if censored > 0 {
			now.uncensored *= max(0, 1-censored/(weight-events))
		}
		table, weight = append(table, now), weight-events-censored
	}
	return table
}

// at returns the estimates up to and including a time.
func (t lifeTable) at(time float64) life {
	if k := sort.Search(len(t), func(k int) bool { return t[k].time > time }); k > 0 {
		return t[k-1]
	}
	return life{survival: 1, uncensored: 1}
}

// withRisk returns the rows that have a predicted risk.
func (r *Rows) withRisk() *Rows {
	return r.pick(slices.DeleteFunc(indices(len(r.Risk)), func(i int) bool { return math.IsNaN(r.Risk[i]) }))
}

// riskByTime returns one less the Kaplan-Meier estimate, which is NaN if every row was censored too soon to tell.
func (r *Rows) riskByTime() (float64, *model.Interval) {
	const rounding = 1e-9
	last := r.lifeTable().at(r.Time)
	switch {
	case last.survival == 1 && slices.Max(r.Y) >= r.Time, last.survival < rounding:
		return math.Round(1 - last.survival), r.atBound(math.Round(1 - last.survival))
	case slices.Max(r.Y) < r.Time:
		return math.NaN(), nil
	}
	return 1 - last.survival, share.around(1-last.survival, reach(math.Inf(1))*last.survival*math.Sqrt(last.greenwood))
}

// timedBrier is the squared error of the risk by Time. Each row whose state then is known counts for those like it that
// were censored (Graf and others, 1999). The baseline is each set's own Kaplan-Meier estimate.
func (r *Rows) timedBrier() measure {
	m := measure{name: model.MeasureBrier, scale: share, of: func([][]float64) estimate { return none }}
	known := slices.DeleteFunc(indices(len(r.Risk)), func(i int) bool { return math.IsNaN(r.Risk[i]) })
	own := r.pick(known)
	if len(known) == 0 || slices.Max(own.Y) <= r.Time {
		return m
	}
	table := own.lifeTable()
	brier := func(risk []float64) estimate {
		e := own.mean(func(i int) float64 {
			if own.Y[i] > r.Time {
				return risk[i] * risk[i] / table.at(r.Time).uncensored
			}
			return own.Event[i] * (1 - risk[i]) * (1 - risk[i]) / table.at(math.Nextafter(own.Y[i], math.Inf(-1))).uncensored
		})
		influence := make([]float64, len(r.Y))
		for k, i := range known {
			influence[i] = e.influence[k]
		}
		return estimate{value: e.value, influence: influence}
	}
	m.of = func([][]float64) estimate { return brier(own.Risk) }
	m.baseline = func() estimate {
		risks := make([]float64, len(known))
		for _, rows := range own.bySet() {
			risk := 1 - own.pick(rows).lifeTable().at(r.Time).survival
			for _, i := range rows {
				risks[i] = risk
			}
		}
		return brier(risks)
	}
	return m
}

// thirds returns a survival curve for each third of the rows, by predicted risk or else by relative risk.
func (r *Rows) thirds() (curves []model.SurvivalCurve) {
	const parts, mostTimes = 3, 100
	risk := r.Link[0]
	if r.Risk != nil && !slices.ContainsFunc(r.Risk, math.IsNaN) {
		risk = r.Risk
	}
	for _, rows := range cut(risk, parts) {
		table, curve := r.pick(rows).lifeTable(), model.SurvivalCurve{Rows: len(rows)}
		kept := make([]int, min(mostTimes, len(table)))
		for k := range kept {
			kept[k] = (k+1)*len(table)/len(kept) - 1
		}
		for _, now := range each.Pick(table, kept) {
			curve.Times, curve.Survival, curve.AtRisk = append(curve.Times, now.time), append(curve.Survival, now.survival), append(curve.AtRisk, now.atRisk)
		}
		curves = append(curves, curve)
	}
	return curves
}
