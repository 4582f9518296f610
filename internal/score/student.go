package score

import "gonum.org/v1/gonum/stat/distuv"

// Student returns a quantile of Student's distribution. To invert it takes longer than to score a small group, so from 10
// degrees of freedom on this is Fisher's expansion, which is then right to four digits at 0.975.
func Student(freedom, chance float64) float64 {
	const many = 10
	if freedom < many {
		return distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(chance)
	}
	z := distuv.UnitNormal.Quantile(chance)
	s := z * z
	return z * (1 + ((s+1)/4+((5*s*s+16*s+3)/96+(3*s*s*s+19*s*s+17*s-15)/384/freedom)/freedom)/freedom)
}
