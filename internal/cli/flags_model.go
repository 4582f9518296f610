package cli

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"example.com/riata"
)

// modelFlags say what to fit and how to tune it.
type modelFlags struct {
	Family          string    `group:"Model" enum:"${families}" default:"gaussian" help:"The loss: ${enum}."`
	Lambda          []float64 `group:"Model" placeholder:"V" help:"The strength of the penalty. One value is fitted as it is; several are cross-validated (default: a path)."`
	Tau             []string  `group:"Model" sep:"none" placeholder:"[COL=]V,..." help:"The price of a deviation; inf allows none. COL= is for one grouping (default: the best of 0.5,1,2,4,inf, or 1 with one --lambda)."`
	Alpha           float64   `group:"Model" default:"1" help:"The elastic net's mix, from 1 (lasso) to 0 (ridge)."`
	Unit            float64   `group:"Model" placeholder:"SIZE" help:"What a quadratic penalty is divided by (default: a Gaussian outcome's standard deviation, and otherwise 1)."`
	Relax           bool      `group:"Model" help:"Refit the selected terms with less shrinkage."`
	Blend           bool      `group:"Model" help:"The most accurate model in place of the sparsest: a blend of the lasso and of ridge with group slopes and curves."`
	Smooth          []string  `group:"Model" sep:"none" placeholder:"GLOB" help:"Numeric features that get a curve, selected as a whole. Repeatable."`
	Unpenalized     []string  `group:"Model" sep:"none" placeholder:"GLOB" help:"Features whose common effect is always kept. Repeatable."`
	PenaltyFactor   []string  `group:"Model" sep:"none" placeholder:"GLOB=V" help:"Multiply some features' penalty by V; 0 frees them and inf leaves them out. Repeatable."`
	Limit           []string  `group:"Model" sep:"none" placeholder:"GLOB=LO:HI" help:"Keep some features' effects within limits; dose=0: keeps one from being negative. Repeatable."`
	Together        bool      `group:"Model" help:"Multinomial: select a feature for all classes together."`
	GroupWeight     []string  `group:"Model" sep:"none" placeholder:"GROUP=V" help:"A group's own weight in the penalty, in place of sqrt(its share of rows). Give one for each group."`
	GroupIntercepts string    `group:"Model" enum:",random,shrunk,free,none" default:"" placeholder:"random" help:"The groups' own intercepts: random, shrunk, free or none."`
	Rho             []string  `group:"Model" sep:"none" placeholder:"[COL=]V" help:"The variance of the groups' random levels over the noise's. COL= is for one grouping (default: estimated)."`
	NoIntercept     bool      `group:"Model" help:"Fit no intercepts, and do not centre the features."`
	NoStandardize   bool      `group:"Model" help:"Do not scale the features."`
	EventLabel      string    `group:"Model" placeholder:"LABEL" help:"Binomial and Cox: which of two labels is the event (default: 1, true or yes; for binomial, the last in order)."`
	Ties            string    `group:"Model" enum:"efron,breslow" default:"efron" help:"Cox: how to treat equal times: ${enum}."`

	structureFlags `embed:""`

	Folds        *int     `group:"Cross-validation" placeholder:"10" help:"The number of folds. A private study's default is 5."`
	Score        string   `group:"Cross-validation" placeholder:"NAME" help:"deviance, mse, mae, auc, class or cindex (default: mse for gaussian, otherwise deviance)."`
	Select       string   `group:"Cross-validation" enum:"min,1se" default:"min" help:"min takes the best score; 1se the sparsest model within one standard error of it."`
	Seed         uint64   `group:"Cross-validation" placeholder:"0" help:"The seed of the folds and subsamples."`
	FoldsByLabel bool     `group:"Cross-validation" help:"Deal the folds by the groups' labels, as version 0.1 did, to repeat its results."`
	PathLength   *int     `group:"Cross-validation" placeholder:"100" help:"The number of lambdas on the path. A private study's default is 14."`
	MinRatio     *float64 `group:"Cross-validation" placeholder:"V" help:"End the path at this share of the largest lambda (default: 0.01, and on while the error falls)."`

	Tol           *float64 `group:"Solver" placeholder:"1e-5" help:"The largest duality gap allowed, as a share of the null objective."`
	MaxIterations *int     `group:"Solver" placeholder:"100000" help:"The most iterations at one lambda."`
}

// options returns the flags as riata's options, checked.
func (f *modelFlags) options(threads int) (riata.Options, error) {
	o := riata.Options{
		Family: riata.Family(f.Family), Lambdas: f.Lambda, Ridge: 1 - f.Alpha, Unit: f.Unit, Relax: f.Relax, EventLabel: f.EventLabel,
		Blend: f.Blend, Smooth: f.Smooth, Unpenalized: f.Unpenalized, NoIntercept: f.NoIntercept, NoStandardize: f.NoStandardize,
		GroupIntercepts: riata.Intercepts(f.GroupIntercepts), Together: f.Together, Ties: unlessDefault(f.Ties, riata.Efron),
		Score: riata.Score(f.Score), Select: unlessDefault(f.Select, riata.Best), Seed: f.Seed, FoldsByLabel: f.FoldsByLabel, Threads: threads,
	}
	if !(f.Alpha >= 0 && f.Alpha <= 1) {
		return o, fmt.Errorf("--alpha must be from 0 to 1, not %g", f.Alpha)
	}
	err := cmp.Or(
		positive(&o.Folds, f.Folds, "folds"), positive(&o.PathLength, f.PathLength, "path-length"),
		positive(&o.MinRatio, f.MinRatio, "min-ratio"), positive(&o.Tolerance, f.Tol, "tol"),
		positive(&o.MaxIterations, f.MaxIterations, "max-iterations"),
	)
	if err != nil {
		return o, err
	}
	o.Structuring, err = f.structuring()
	if err != nil {
		return o, err
	}
	if err := cmp.Or(f.addTaus(&o), f.addRhos(&o), f.addLimits(&o)); err != nil {
		return o, err
	}
	for _, pair := range f.PenaltyFactor {
		match, factor, err := namedNumber(pair, "penalty-factor")
		if err != nil {
			return o, err
		}
		o.Factors = append(o.Factors, riata.Factor{Match: match, Factor: riata.Float(factor)})
	}
	for _, pair := range f.GroupWeight {
		group, weight, err := namedNumber(pair, "group-weight")
		if err != nil {
			return o, err
		}
		if o.GroupWeights == nil {
			o.GroupWeights = map[string]float64{}
		}
		o.GroupWeights[group] = weight
	}
	return o, o.Validate()
}

// unlessDefault keeps a default out of the options, so that they are saved as any other caller's would be.
func unlessDefault[T ~string](value string, usual T) T {
	if T(value) == usual {
		return ""
	}
	return T(value)
}

// positive copies a flag that was given. It refuses 0, which the option would take to mean its default.
func positive[T int | float64](option, flag *T, name string) error {
	if flag == nil {
		return nil
	}
	if *flag <= 0 || math.IsNaN(float64(*flag)) {
		return fmt.Errorf("--%s must be above 0, not %v", name, *flag)
	}
	*option = *flag
	return nil
}

// namedNumber splits NAME=V at the last =, since an indicator's name has one of its own.
func namedNumber(pair, flag string) (name string, value float64, err error) {
	at := strings.LastIndexByte(pair, '=')
	value, err = strconv.ParseFloat(pair[at+1:], 64)
	if at <= 0 || err != nil {
		return "", 0, fmt.Errorf("--%s needs a name, = and a number, as in age=0.5, not %q", flag, pair)
	}
	return pair[:at], value, nil
}
