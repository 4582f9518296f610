package riata_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"example.com/riata"
)

// A survey is simulated pupils of both sexes, in classes within schools within districts. Labels are numbers.
type survey struct {
	x                            [][]float64
	district, school, class, sex []float64
	y, event, weights            []float64
}

// The features that act at each level of a survey.
const (
	everywhere = iota
	inDistrict1
	inSchool0
	inClass7
	inSex1
)

var classLabels = []string{"high", "low", "middle"}

// newSurvey has so many districts, each with 3 schools of 2 classes.
func newSurvey(seed uint64, family riata.Family, districts, perClass, features int) *survey {
	rng := rand.New(rand.NewPCG(seed, 2))
	s := &survey{x: make([][]float64, features)}
	classes := 6 * districts
	levels := column(classes, func(int) float64 { return rng.NormFloat64() / 3 })
	for i := range classes * perClass {
		class := i % classes
		school, district, sex := class/2, class/6, rng.IntN(2)
		z := column(features, func(int) float64 { return rng.NormFloat64() })
		for j := range s.x {
			s.x[j] = append(s.x[j], float64(j%3)+z[j]*float64(1+j%2))
		}
		s.district, s.school = append(s.district, float64(district)), append(s.school, float64(school))
		s.class, s.sex = append(s.class, float64(class)), append(s.sex, float64(sex))
		eta := levels[district] + levels[classes-1-school] + z[everywhere] + z[inDistrict1]*indicator(district == 1) -
			1.5*z[inSchool0]*indicator(school == 0) + 2*z[inClass7]*indicator(class == 7) + 0.7*z[inSex1]*float64(sex)
		s.respond(rng, family, eta, z[features-1])
	}
	return s
}

// respond draws an outcome. Of three classes, the first follows eta, and the second follows other.
func (s *survey) respond(rng *rand.Rand, family riata.Family, eta, other float64) {
	one := &sample{y: make([]float64, 5)}
	one.respond(rng, family, 4, eta)
	if family == riata.Multinomial {
		utilities := []float64{eta, other, 0}
		for k := range utilities {
			utilities[k] -= math.Log(rng.ExpFloat64())
		}
		one.y[4] = float64(slices.Index(utilities, slices.Max(utilities)))
	}
	s.y, s.event = append(s.y, one.y[4]), append(s.event, one.event...)
}

// table returns the survey with its groups by the given groupings. The other groupings' columns are dropped.
func (s *survey) table(family riata.Family, groupings ...string) (*riata.Table, riata.Roles) {
	t, roles := (&sample{x: s.x, y: s.y, event: s.event, weights: s.weights}).table()
	if family == riata.Multinomial {
		labels := make([]string, len(s.y))
		for i, y := range s.y {
			labels[i] = classLabels[int(y)]
		}
		t.Columns[0] = riata.Text("y", labels)
	}
	roles.Drop = []string{"district", "school", "class", "sex"}
	for k, values := range [][]float64{s.district, s.school, s.class, s.sex} {
		t.Columns = append(t.Columns, riata.Numbers(roles.Drop[k], values))
	}
	if len(groupings) > 0 {
		roles.Group, roles.Crossed = groupings[0], append(roles.Crossed, groupings[1:]...)
	}
	return t, roles
}

func (s *survey) data(family riata.Family, groupings ...string) *riata.Data {
	return must(riata.NewData(s.table(family, groupings...)))
}

// holds reports whether row i is in one of a model's groups, going by the group's column and label alone.
func (s *survey) holds(m *riata.Model, g, i int) bool {
	name, label := m.Groups[g].Grouping, m.Groups[g].Label
	if m.Groupings == nil {
		name, label = m.Roles.Group, m.Groups[g].Name
	}
	values := map[string][]float64{"district": s.district, "school": s.school, "class": s.class, "sex": s.sex}[name]
	return values != nil && fmt.Sprint(values[i]) == label
}

// link returns each row's linear predictor under a model with one column, from its fields.
func (s *survey) link(m *riata.Model) []float64 {
	return column(len(s.y), func(i int) float64 {
		effect := func(e riata.Effects) (sum float64) {
			for k, j := range e.Index {
				sum += e.Value[k] * s.x[j][i]
			}
			return sum
		}
		eta := m.Intercept + effect(m.Common)
		for g := range m.Groups {
			if s.holds(m, g, i) {
				eta += m.GroupIntercepts[g] + effect(m.Deviations[g])
			}
		}
		return eta
	})
}

func groupNamed(m *riata.Model, name string) int {
	return slices.IndexFunc(m.Groups, func(g riata.Group) bool { return g.Name == name })
}
