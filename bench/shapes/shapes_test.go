package shapes

import (
	"math"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/stat"

	"example.com/riata"
)

func TestEveryShapeFitsWhenShrunk(t *testing.T) {
	for name := range named {
		s, err := Named(name)
		if err != nil {
			t.Fatal(err)
		}
		s.Groups, s.Rows, s.Features, s.Common, s.Deviations, s.Density = min(s.Groups, 3), 40, 15, 5, 5, 100*s.Density
		p := s.Generate()
		if !reflect.DeepEqual(p, s.Generate()) || len(p.Y) != s.Groups*s.Rows {
			t.Errorf("%s: %d rows, or two draws differ", name, len(p.Y))
		}
		data, err := riata.NewData(p.Table())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		path, err := riata.FitPath(t.Context(), data, s.Options())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		groups := s.Groups * (1 + s.Subgroups)
		if s.Crossed {
			groups = s.Groups + s.Subgroups
		}
		if len(path.Solutions) != 100 || len(path.Base.Groups) != groups {
			t.Errorf("%s: %d lambdas and %d groups", name, len(path.Solutions), len(path.Base.Groups))
		}
	}
}

func TestFeaturesAreAsDescribed(t *testing.T) {
	s := Shape{Groups: 2, Rows: 5000, Features: 10, Correlation: 0.7, Common: 3, Family: riata.Gaussian}
	p := s.Generate()
	if r := stat.Correlation(p.column(8), p.column(9), nil); math.Abs(r-0.7) > 0.02 {
		t.Errorf("correlation %v", r)
	}
	if v := stat.Variance(p.Y, nil); math.Abs(v-1.2) > 0.03 {
		t.Errorf("the outcome's variance is %v, want 1 of signal and 0.2 of noise", v)
	}
	s.Density = 0.1
	if stored := len(s.Generate().Sparse.Values); stored < 9700 || stored > 10300 {
		t.Errorf("%d of 100,000 entries are stored", stored)
	}
}
