package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"example.com/riata"
)

// addTaus reads each --tau, which is a list of numbers for every grouping, or COL= and a list for one.
func (f *modelFlags) addTaus(o *riata.Options) error {
	for _, given := range f.Tau {
		at := strings.LastIndexByte(given, '=')
		var taus []riata.Float
		for field := range strings.SplitSeq(given[at+1:], ",") {
			tau, err := strconv.ParseFloat(field, 64)
			if err != nil || at == 0 {
				return fmt.Errorf("--tau needs numbers, as in 1,2,inf, or a grouping's own, as in school=2, not %q", given)
			}
			taus = append(taus, riata.Float(tau))
		}
		if at < 0 {
			o.Taus = append(o.Taus, taus...)
			continue
		}
		if o.TausBy == nil {
			o.TausBy = map[string][]riata.Float{}
		}
		o.TausBy[given[:at]] = append(o.TausBy[given[:at]], taus...)
	}
	return nil
}

// addRhos reads each --rho, which is a number for every grouping, or COL= and a number for one.
func (f *modelFlags) addRhos(o *riata.Options) error {
	for _, given := range f.Rho {
		if rho, err := strconv.ParseFloat(given, 64); err == nil {
			o.Rho = &rho
			continue
		}
		column, rho, err := namedNumber(given, "rho")
		if err != nil {
			return fmt.Errorf("--rho needs a number, or a grouping's own, as in school=0.2, not %q", given)
		}
		if o.RhoBy == nil {
			o.RhoBy = map[string]float64{}
		}
		o.RhoBy[column] = rho
	}
	return nil
}

// addLimits reads each GLOB=LOWER:UPPER, in which a side that is left empty has no limit.
func (f *modelFlags) addLimits(o *riata.Options) error {
	for _, given := range f.Limit {
		at := strings.LastIndexByte(given, '=')
		from, to, isRange := strings.Cut(given[at+1:], ":")
		lower, lowerErr := strconv.ParseFloat(cmp.Or(from, "-inf"), 64)
		upper, upperErr := strconv.ParseFloat(cmp.Or(to, "inf"), 64)
		if at <= 0 || !isRange || cmp.Or(lowerErr, upperErr) != nil {
			return fmt.Errorf("--limit needs a name, = and a range, as in dose=0: or age=-1:1, not %q", given)
		}
		o.Limits = append(o.Limits, riata.Limit{Match: given[:at], Lower: riata.Float(lower), Upper: riata.Float(upper)})
	}
	return nil
}
