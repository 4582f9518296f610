package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/riata"
)

// A study is a simulated table, built a row at a time.
type study struct {
	*rand.Rand
	order   []string
	texts   map[string][]string
	numbers map[string][]float64
}

func newStudy(seed uint64) *study {
	return &study{Rand: rand.New(rand.NewPCG(seed, 2)), texts: map[string][]string{}, numbers: map[string][]float64{}}
}

func (s *study) text(column, value string) {
	if s.texts[column] == nil {
		s.order = append(s.order, column)
	}
	s.texts[column] = append(s.texts[column], value)
}

func (s *study) number(column string, value float64) float64 {
	if s.numbers[column] == nil {
		s.order = append(s.order, column)
	}
	s.numbers[column] = append(s.numbers[column], value)
	return value
}

func (s *study) normal(column string) float64 { return s.number(column, s.NormFloat64()) }

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (s *study) table() *riata.Table {
	rows := &riata.Table{}
	for _, name := range s.order {
		if s.texts[name] != nil {
			rows.Columns = append(rows.Columns, riata.Text(name, s.texts[name]))
		} else {
			rows.Columns = append(rows.Columns, riata.Numbers(name, s.numbers[name]))
		}
	}
	return rows
}

func (s *study) data(t *testing.T, roles riata.Roles) *riata.Data {
	t.Helper()
	if roles.Outcomes == nil {
		roles.Outcomes = []string{"y"}
	}
	d, err := riata.NewData(s.table(), roles)
	check(t, err)
	return d
}

// quick keeps a search short.
func quick(o riata.Options) riata.Options {
	o.Folds, o.PathLength, o.Threads = 5, 20, 1
	return o
}

func (s *study) fit(t *testing.T, roles riata.Roles, o riata.Options) *riata.Model {
	t.Helper()
	m, err := riata.Fit(t.Context(), s.data(t, roles), quick(o))
	check(t, err)
	return m
}

var tauOne = []riata.Float{1}

// sites share their slopes and have the given means. The outcome is a wave in the one feature.
func sites(t *testing.T, o riata.Options, means ...float64) *riata.Model {
	s := newStudy(1)
	for i := range 60 * len(means) {
		s.text("site", fmt.Sprint("site ", i%len(means)))
		s.number("y", means[i%len(means)]+3*math.Sin(s.number(markup, 6*s.Float64()))+s.NormFloat64())
	}
	return s.fit(t, riata.Roles{Group: "site"}, o)
}

const schoolCount = 139

func schoolName(g int) string { return fmt.Sprintf("s%03d", g+1) }

// schools each have a slope of their own.
func schools(t *testing.T) *riata.Model {
	s := newStudy(2)
	for i := range 20 * schoolCount {
		g := i % schoolCount
		s.text("school", schoolName(g))
		s.number("y", math.Cos(float64(g))+(2+2*math.Sin(float64(g)))*s.normal("prior score")+s.normal("attendance")+0*s.normal("age")+s.NormFloat64())
	}
	return s.fit(t, riata.Roles{Group: "school"}, riata.Options{Taus: tauOne})
}

// screen is a drug screen. Its five genes fall in size and alternate in sign, mut.NRAS acts in skin alone, and the
// one carrier of mut.VHL has the most extreme response of all.
func screen() *study {
	s := newStudy(3)
	for i := range 360 {
		tissue := []string{"blood", "kidney", "lung", "skin"}[i%4]
		s.text("tissue", tissue)
		y := 70*s.number("mut.VHL", indicator(i == 1)) + s.NormFloat64()
		y += 9 * s.number("mut.NRAS", indicator(s.IntN(3) == 0)) * indicator(tissue == "skin")
		for k, effect := range []float64{3.5, -3, 2.5, -2, 1.5} {
			y += effect * s.normal(fmt.Sprint("gex.", k+1))
		}
		s.number("y", y)
	}
	return s
}

func screenModel(t *testing.T) *riata.Model {
	return screen().fit(t, riata.Roles{Group: "tissue"}, riata.Options{Taus: tauOne, Lambdas: []float64{0.1, 0.05}})
}

// customers answer yes or no, and the length of a call matters more in one job.
func customers(t *testing.T, o riata.Options) (m *riata.Model, events int) {
	s := newStudy(4)
	for i := range 900 {
		job, contact := []string{"clerk", "retired", "student"}[i%3], s.IntN(2)
		s.text("job", job)
		s.text("contact", []string{"cellular", "telephone"}[contact])
		eta := -1 - float64(contact) + (1+1.5*indicator(job == "student"))*s.number("duration", 300+100*s.NormFloat64())/100 - 3 - 4.5*indicator(job == "student")
		yes := int(indicator(s.Float64() < 1/(1+math.Exp(-eta))))
		s.text("y", []string{"no", "yes"}[yes])
		events += yes
	}
	o.Family, o.Taus = riata.Binomial, tauOne
	return s.fit(t, riata.Roles{Group: "job"}, o), events
}

// patients with larger tumours die more often, which raises their deviance, and more predictably.
func patients() *study {
	s := newStudy(5)
	for i := range 750 {
		g := i % 3
		s.text("size", []string{"small", "medium", "large"}[g])
		s.text("therapy", []string{"none", "hormonal"}[i%2])
		risk := math.Exp((0.2+0.6*float64(g))*s.normal("nodes") - 0.5*float64(i%2) + 1.2*float64(g-2))
		death, censoring := 5*s.ExpFloat64()/risk, 4+8*s.Float64()
		s.number("years", min(death, censoring))
		s.text("status", []string{"alive", "dead"}[int(indicator(death < censoring))])
	}
	return s
}

func patientModel(t *testing.T) *riata.Model {
	return patients().fit(t, riata.Roles{Outcomes: []string{"years"}, Event: "status", Group: "size"}, riata.Options{Family: riata.Cox, EventLabel: "dead", Taus: tauOne})
}

// leftOut is a comparison that holds out one tissue at a time.
func leftOut(t *testing.T) *riata.Model {
	d, o := screen().data(t, riata.Roles{Group: "tissue", Fold: "tissue"}), riata.Options{PathLength: 8, Taus: tauOne, Threads: 1}
	m := Holder(d, o)
	var err error
	m.Comparison, err = riata.Compare(t.Context(), d, o)
	check(t, err)
	return m
}

// examined has a comparison and a stability analysis.
func examined(t *testing.T) *riata.Model {
	m, d := screenModel(t), screen().data(t, riata.Roles{Group: "tissue", Drop: []string{"mut.VHL"}})
	o := quick(riata.Options{Taus: tauOne, Resamples: 10, FalseSelections: 4})
	var err error
	m.Comparison, err = riata.Compare(t.Context(), d, o)
	check(t, err)
	m.Stability, err = riata.Stability(t.Context(), d, o)
	check(t, err)
	return m
}

const (
	japanese, arabic = "東京大学医学部附属病院の収縮期血圧", "مستشفى الملك فيصل التخصصي"
	formula          = `=1+2*"3"`
)

var (
	padding  = strings.Repeat("baseline_measurement_", 2)
	twins    = []string{padding + "LEFT_" + padding, padding + "RIGHT_" + padding}
	awkwards = append([]string{arabic, japanese, markup, formula}, twins...)
)

// awkward has features and groups with every kind of difficult name, and each group deviates in one feature.
func awkward(t *testing.T) *riata.Model {
	s := newStudy(6)
	for i := range 60 * len(awkwards) {
		g, y := i%len(awkwards), s.NormFloat64()
		s.text("centre", awkwards[g])
		for j, name := range awkwards {
			y += (3 - 0.4*float64(j) + 3*indicator(g == j)) * s.normal(name)
		}
		s.number(markup+" outcome", y+float64(g))
	}
	return s.fit(t, riata.Roles{Outcomes: []string{"* outcome"}, Group: "centre"}, riata.Options{})
}

// drugs are three outcomes, of which the last is noise.
func drugs(t *testing.T) (models []*riata.Model) {
	s := newStudy(7)
	for i := range 200 {
		s.text("tissue", fmt.Sprint("tissue ", i%4))
		first, second := s.normal("gex.A"), s.normal("gex.B")
		s.number("drug weak", second+s.NormFloat64())
		s.number("drug strong", 3*first+second+s.NormFloat64())
		s.normal("drug inert")
	}
	d := s.data(t, riata.Roles{Outcomes: []string{"drug *"}, Group: "tissue"})
	check(t, riata.FitEach(t.Context(), d, quick(riata.Options{}), func(_ int, m *riata.Model) error {
		models = append(models, m)
		return nil
	}))
	return models
}

// districts hold schools, crossed with sex. The slope is steeper in the north, and steeper again in one school there.
func districts(t *testing.T) *riata.Model {
	s := newStudy(8)
	for i := range 960 {
		school, sex := i%12, i/12%2
		s.text("district", []string{"east", "north", "west"}[school/4])
		s.text("school", schoolName(school))
		s.text("sex", []string{"F", "M"}[sex])
		s.number("y", 3*indicator(school == 0)+float64(sex)+(1+2*indicator(school/4 == 1)+3*indicator(school == 5))*s.normal("prior")+0*s.normal("age")+s.NormFloat64())
	}
	return s.fit(t, riata.Roles{Group: "district/school", Crossed: []string{"sex"}}, riata.Options{Taus: tauOne})
}

// subtypes has three classes. A marker raises the odds of one, and more so at one site.
func subtypes(t *testing.T) *riata.Model {
	s := newStudy(9)
	for i := range 600 {
		s.text("site", []string{"east", "north", "west"}[i%3])
		luminal, basal := math.Exp((1+2*indicator(i%3 == 1))*s.normal("ER")), math.Exp(s.normal("KRT5")+indicator(i%3 == 0))
		draw := s.Float64() * (1 + luminal + basal)
		s.text("y", []string{"basal", "luminal", "other"}[int(indicator(draw > basal)+indicator(draw > basal+luminal))])
	}
	return s.fit(t, riata.Roles{Group: "site"}, riata.Options{Family: riata.Multinomial, Taus: tauOne})
}
