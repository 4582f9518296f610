package score

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestStudentIsRightToFourDigits(t *testing.T) {
	for _, freedom := range []float64{1, 9.5, 10, 25, 1000} {
		if got, want := Student(freedom, 0.975), (distuv.StudentsT{Sigma: 1, Nu: freedom}).Quantile(0.975); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("with %v degrees of freedom it is %v, not %v", freedom, got, want)
		}
	}
}
