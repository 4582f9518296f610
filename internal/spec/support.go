package spec

import (
	"reflect"
	"slices"
	"strings"

	"example.com/riata/internal/data"
	"example.com/riata/internal/outcome"
)

// Support lists what a backend can fit. Whatever it does not list is refused, so that a new option is
// never ignored.
type Support struct {
	// Name is how a refusal names the backend, such as "the private protocol".
	Name string
	// Settings lists, by their JSON names, the roles and options that may be set.
	Settings []string
	// Lacks names a family, or a value of a listed setting, that the backend cannot fit. It takes options with
	// their defaults written out, and returns "" if all is well.
	Lacks func(f *outcome.Family, o Options) string

	all bool
}

// Everything is the support of a backend that has the rows at hand.
var Everything = Support{all: true}

// Basics are the settings that every backend takes.
var Basics = []string{
	"outcomes", "group", "id", "drop", "categorical", "reference", "literal", "independent_rows", "offset", "fold",
	"family", "event_label", "lambdas", "path_length", "min_ratio", "taus", "ridge", "unit", "factors", "unpenalized", "group_weights",
	"group_intercepts", "rho", "no_intercept", "no_standardize", "folds", "seed", "folds_by_label", "score", "select", "tolerance", "max_iterations", "threads",
}

// Check returns an InputError that names the first thing asked for that the backend cannot do.
func (s Support) Check(r data.Roles, o Options) error {
	if s.all {
		return nil
	}
	unsupported := func(what, setting string) error {
		return &data.InputError{Problem: s.Name + " does not support " + what, Setting: setting}
	}
	if f := o.Family.Family(); f.Columns != nil {
		return unsupported("the "+string(f.Name)+" family", "family")
	}
	if err := r.CheckOneGrouping(nil, s.Name); err != nil {
		return err
	}
	straight := o.WithDefaults()
	straight.Smooth = nil // curves are refused by their own name, not by that of the structure that selects them
	if what := s.Lacks(o.Family.Family(), straight); what != "" {
		return unsupported(what, "")
	}
	usual := Options{Family: o.Family, Structuring: Structuring{Estimator: DataShared, Solver: Auto, Common: "l1", Deviation: "l1"}}.WithDefaults()
	if o.Ridge != 0 {
		usual.Common, usual.Deviation = "", ""
	}
	for _, name := range append(changed(r, data.Roles{}), changed(o, usual)...) {
		if !slices.Contains(s.Settings, name) {
			return unsupported("the option "+name, name)
		}
	}
	return nil
}

// changed returns the JSON names of a struct's fields that are set, and not to their usual value.
func changed[T any](given, usual T) (settings []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		value := reflect.ValueOf(given).FieldByIndex(field.Index)
		if name == "" || name == "-" || value.IsZero() || reflect.DeepEqual(value.Interface(), reflect.ValueOf(usual).FieldByIndex(field.Index).Interface()) {
			continue
		}
		settings = append(settings, name)
	}
	return settings
}
