package report

import (
	"fmt"
	"math"
	"strings"

	"example.com/riata"
	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
)

// Spreads words the standard deviations of the sets of terms that a dense fit has.
func Spreads(v riata.Variances) string {
	var spreads []string
	for _, set := range []struct {
		name     string
		variance float64
	}{
		{"slopes", v.CommonSlopes}, {"curves", v.CommonCurves},
		{"group levels", v.GroupLevels}, {"group slopes", v.GroupSlopes}, {"group curves", v.GroupCurves},
	} {
		if set.variance > 0 {
			spreads = append(spreads, set.name+" "+display.Rounded(math.Sqrt(set.variance), 2))
		}
	}
	return strings.Join(spreads, ", ")
}

func (s *subject) blendFinding() finding {
	b := s.Blend
	found := say("The model is a blend of two fits.", "It is %.0f%% a sparse fit and %.0f%% a dense one.", 100*b.Sparse.Weight, 100*b.Dense.Weight)
	if b.Dense.Weight > 0 {
		found.Text += " The dense fit keeps every feature, so judge an effect or a deviation by its size, not by its presence."
	}
	return found
}

func (s *subject) halves() *listing {
	b := s.Blend
	if b == nil {
		return nil
	}
	names, halves := []string{"Sparse", "Dense", "Blend"}, []riata.Half{b.Sparse, b.Dense, {Weight: 1, Error: s.CV.Error}}
	score, spreads := scoreName(s.CV.Score), Spreads(b.Variances)
	return &listing{
		Title: "The fits of the blend", count: len(halves), plot: &chart.Forest{XLabel: capital(score), Rule: s.CV.Error.Mean},
		Intro: fmt.Sprintf("The cross-validated %s of each fit, with one standard error. %s The sparse fit is the mean of %s, the best at each tau. "+
			"The dense fit is ridge regression%s.", score, direction(s.CV.Score), display.Counted(len(b.Taus), "lasso"),
			when(spreads != "", ", whose coefficients have these standard deviations: "+spreads)),
		columns: []column{nameColumn("Fit"), {Title: "Weight"}, errorColumn(capital(score))},
		row: func(k int) row {
			return row{estimate: errorBar(names[k], halves[k].Error, 1),
				Cells: []cell{wordCell(names[k]), numberCell(halves[k].Weight, percent), errorCell(&halves[k].Error, scoreText)}}
		},
	}
}
