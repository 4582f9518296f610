package bridge

import (
	"fmt"
	"math"
	"slices"

	"example.com/riata"
)

// byColumn holds one value for all of x's columns, one for each, or one for each of the patterns in Keys.
type byColumn struct {
	Keys   []string
	Values []riata.Float
}

// byFeature returns each feature's value. otherwise is that of one which has none.
func (b byColumn) byFeature(columns []string, e riata.Encoding, otherwise float64, setting string) ([]riata.Float, error) {
	if b.Keys == nil && len(b.Values) == 1 {
		return slices.Repeat(b.Values, e.Width()), nil
	}
	keys := b.Keys
	if keys == nil && b.Values != nil {
		keys = columns
	}
	if len(keys) != len(b.Values) {
		return nil, &riata.InputError{Problem: fmt.Sprintf("there are %d limits for %d columns", len(b.Values), len(keys)), Setting: setting}
	}
	values, find := slices.Repeat([]riata.Float{riata.Float(otherwise)}, e.Width()), e.Finder()
	for k, key := range keys {
		features, err := find(key, setting)
		if err != nil && b.Keys != nil { // a column of x need be no feature
			return nil, err
		}
		for _, j := range features {
			values[j] = b.Values[k]
		}
	}
	return values, nil
}

// addLimits joins the lower and upper limits into the options. A feature that they hold at 0 is left out, as in glmnet.
func (given *options) addLimits(o *riata.Options, columns []string, e riata.Encoding) error {
	if given.LowerLimits.Values == nil && given.UpperLimits.Values == nil {
		return nil
	}
	lower, err := given.LowerLimits.byFeature(columns, e, math.Inf(-1), "lower_limits")
	if err != nil {
		return err
	}
	upper, err := given.UpperLimits.byFeature(columns, e, math.Inf(1), "upper_limits")
	if err != nil {
		return err
	}
	var limits []riata.Limit
	for j, feature := range e.Features() {
		switch {
		case lower[j] == 0 && upper[j] == 0:
			o.Factors = append(o.Factors, riata.Factor{Match: feature, Factor: riata.Inf})
		case lower[j] != -riata.Inf || upper[j] != riata.Inf:
			limits = append(limits, riata.Limit{Match: feature, Lower: lower[j], Upper: upper[j]})
		}
	}
	differs := func(l riata.Limit) bool { return l.Lower != lower[0] || l.Upper != upper[0] }
	if len(limits) > 1 && len(limits) == len(lower) && !slices.ContainsFunc(limits, differs) {
		limits = []riata.Limit{{Match: "*", Lower: lower[0], Upper: upper[0]}}
	}
	o.Limits = append(o.Limits, limits...)
	return nil
}

// exclude leaves out the excluded columns, whatever other factors say of them.
func (given *options) exclude(o *riata.Options, columns []string, first int, e riata.Encoding) error {
	excluded := given.Exclude
	for _, k := range given.ExcludeAt {
		if k < first || k >= first+len(columns) {
			return &riata.InputError{Problem: fmt.Sprintf("there is no column %d among the %d, which count from %d", k, len(columns), first), Setting: "exclude"}
		}
		excluded = append(excluded, columns[k-first])
	}
	if len(excluded) == 0 {
		return nil
	}
	find := e.Finder()
	for _, pattern := range excluded {
		if _, err := find(pattern, "exclude"); err != nil {
			return err
		}
		o.Factors = append(o.Factors, riata.Factor{Match: pattern, Factor: riata.Inf})
	}
	return nil
}
