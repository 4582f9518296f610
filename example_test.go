package riata_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"example.com/riata"
)

// trial returns data in which the dose lowers blood pressure at every site, and salt raises it in Oslo.
func trial() *riata.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	var site []string
	var dose, salt, height, pressure []float64
	for i := range 600 {
		site = append(site, []string{"Accra", "Lima", "Oslo", "Pune"}[i%4])
		dose, salt, height = append(dose, rng.NormFloat64()), append(salt, rng.NormFloat64()), append(height, rng.NormFloat64())
		pressure = append(pressure, 120-5*dose[i]+rng.NormFloat64())
		if site[i] == "Oslo" {
			pressure[i] += 3 * salt[i]
		}
	}
	return &riata.Table{Columns: []riata.Column{
		riata.Text("site", site), riata.Numbers("pressure", pressure),
		riata.Numbers("dose", dose), riata.Numbers("salt", salt), riata.Numbers("height", height),
	}}
}

func trialData() *riata.Data {
	data, err := riata.NewData(trial(), riata.Roles{Outcomes: []string{"pressure"}, Group: "site"})
	if err != nil {
		log.Fatal(err)
	}
	return data
}

func Example() {
	data, err := riata.NewData(trial(), riata.Roles{Outcomes: []string{"pressure"}, Group: "site"})
	if err != nil {
		log.Fatal(err)
	}
	model, err := riata.Fit(context.Background(), data, riata.Options{Select: riata.OneSE})
	if err != nil {
		log.Fatal(err)
	}
	for c := range model.Coefficients() {
		if c.Group == "Oslo" && c.Feature != riata.InterceptName {
			fmt.Printf("%s: common %.0f, deviation %.0f\n", c.Feature, c.Common, c.Deviation)
		}
	}
	// Output:
	// dose: common -5, deviation 0
	// salt: common 0, deviation 3
}

func ExampleModel_Predict() {
	model, err := riata.Fit(context.Background(), trialData(), riata.Options{Lambdas: []float64{0.05}})
	if err != nil {
		log.Fatal(err)
	}
	p, err := model.Predict(&riata.Table{Columns: []riata.Column{
		riata.Text("site", []string{"Oslo", "Quito"}), riata.Numbers("dose", []float64{1, 1}),
		riata.Numbers("salt", []float64{1, 1}), riata.Numbers("height", []float64{0, 0}),
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f %v\n", p.Response, p.UnseenGroup)
	// Output: [118 115] [false true]
}

func ExampleFitPath() {
	path, err := riata.FitPath(context.Background(), trialData(), riata.Options{Lambdas: []float64{10, 3, 0.5}})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range path.Solutions {
		fmt.Printf("lambda %v: %d common, %d in Oslo\n", s.Lambda, len(s.Common.Index), len(s.Deviations[2].Index))
	}
	// Output:
	// lambda 10: 0 common, 0 in Oslo
	// lambda 3: 1 common, 0 in Oslo
	// lambda 0.5: 1 common, 1 in Oslo
}

func ExampleCompare() {
	comparison, err := riata.Compare(context.Background(), trialData(), riata.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range comparison.Methods {
		fmt.Printf("%s: MSE %.0f\n", r.Method, r.Overall.Mean)
	}
	// Output:
	// pooled: MSE 3
	// pooled-intercepts: MSE 3
	// separate: MSE 1
	// shared: MSE 1
	// mixed: MSE 1
}

func ExampleStability() {
	result, err := riata.Stability(context.Background(), trialData(), riata.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, term := range result.Terms {
		if term.Stable {
			fmt.Printf("%s in %q\n", term.Feature, term.Group)
		}
	}
	// Output:
	// dose in ""
	// salt in "Oslo"
}
