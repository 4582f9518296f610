package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/riata/federate"
	"example.com/riata/federate/study"
	"example.com/riata/internal/display"
)

// terms sums up a study for one of its owners.
type terms struct {
	w        io.Writer
	study    *study.Study
	self     int
	approval study.Approval
	// table is nil at a helper, or if the owner has named no file yet.
	table *federate.Inspection
}

func (t terms) line(label, format string, args ...any) {
	fmt.Fprintf(t.w, "%-12s %s\n", label, display.Printable(fmt.Sprintf(format, args...)))
}

func (t terms) print() {
	t.printStudy()
	if !t.study.Sites[t.self].Helper {
		t.printTable()
		t.printLearning()
		t.printPredictions()
	}
	t.printLimits()
	t.line("Expires", "%s, or at riata site revoke", t.approval.Expires.Local().Format("2006-01-02 15:04"))
}

func (t terms) printStudy() {
	s := t.study
	t.line("Study", "%s, split by %s", s.Name, s.Split)
	t.line("Hash", "%s", s.Hash())
	if at := s.Holding(s.Lead); at >= 0 {
		t.line("Lead", "%s", s.Sites[at].Name)
	} else {
		t.line("Lead", "%v", s.Lead)
	}
	for i, site := range s.Sites {
		label, you := "Site", ""
		if site.Helper {
			label = "Helper"
		}
		if i == t.self {
			you = " (you)"
		}
		if s.Relay == nil {
			you += " at " + site.Address
		}
		t.line(label, "%s%s, %v", site.Name, you, site.Key)
	}
	if s.Relay != nil {
		t.line("Relay", "%s, %v. It holds this study file, and sees who connects, and the sizes and times of their messages.", s.Relay.Address, s.Relay.Key)
	}
	roles, _ := json.Marshal(s.Roles) // both came from JSON
	options, _ := json.Marshal(s.Options)
	t.line("Roles", "%s", roles)
	t.line("Options", "%s", options)
	t.line("Model", "each site keeps its own part; the whole goes to %s", cmp.Or(strings.Join(s.Results.Model, ", "), "nobody"))
	if s.Protocol == study.Open {
		t.line("Protocol", "OPEN, NOT PRIVATE: %s. Approving needs --disclose-row-values.", federate.Disclosure)
	} else {
		t.line("Protocol", "private: rows leave this site only as secret shares, which any two of %s, %s and %s together could open",
			s.Sites[0].Name, s.Sites[1].Name, s.Sites[2].Name)
	}
}

// columns lists the owner's columns that the study uses, each with its role if it has one.
func (t terms) columns(forPrediction bool) string {
	roles := t.table.Roles
	named := [][2]string{{roles.Group, "group"}, {roles.Offset, "offset"}}
	if !forPrediction {
		named = slices.Concat([][2]string{{roles.ID, "id"}, {strings.Join(roles.Outcomes, ""), "outcome"}}, named,
			[][2]string{{roles.Event, "event"}, {roles.Weights, "weights"}, {roles.Fold, "fold"}})
	}
	var list []string
	for _, column := range named {
		if column[0] != "" {
			list = append(list, fmt.Sprintf("%s (%s)", column[0], column[1]))
		}
	}
	return cmp.Or(strings.Join(append(list, t.table.Features...), ", "), "none")
}

func (t terms) printTable() {
	found := t.table
	if found == nil {
		t.line("Columns", "add --data FILE to see which of yours would be used, and any earlier study of the same people")
		return
	}
	if found.Rows > 0 {
		t.line("Data", "%s, with %s. Any change to the file needs a new approval.", t.approval.Data, display.Counted(found.Rows, "row"))
		t.line("Columns", "%s", t.columns(false))
		t.printHistory()
	}
	for _, fault := range eachFault(found.Fault) {
		t.line("Fault", "a job would be refused: %v", fault)
	}
	t.printBudget()
}

func (t terms) printHistory() {
	if len(t.table.Earlier) == 0 {
		t.line("Earlier", "no study of these people has released anything from this site")
	}
	for _, e := range t.table.Earlier {
		people := "some or all of them in this file"
		if e.Untraced {
			people = "who can no longer be compared with this file"
		}
		t.line("Earlier", "%s (%.8s) on %s: %s of %d people, %s", e.Name, e.Hash, e.Time.Local().Format(time.DateOnly), display.Counted(e.Fits, "private fit"), e.People, people)
	}
	if n := t.table.Matchings; n > 0 {
		t.line("Matching", "this study has had %s, and approving allows one more. Each lets a site that has changed its file test one thing about yours.",
			display.Counted(n, "matching"))
	}
}

// printLearning says what each other party learns of this site.
func (t terms) printLearning() {
	s := t.study
	first := s.DataSites()[0]
	t.line("All learn", "your columns' names, the counts of rows and features, the groups' names and sizes, and why a job was refused")
	if s.HidesMatches() {
		t.line("Matching", "hidden: all learn how many rows your file has and how many people are in the study, and nobody learns who")
	}
	for i, site := range s.Sites {
		if i == t.self {
			continue
		}
		var learns []string
		add := func(applies bool, text string) {
			if applies {
				learns = append(learns, text)
			}
		}
		columns, holds := s.Split == study.Columns, !site.Helper
		reveals := s.RevealsMatches()
		add(s.HidesMatches() && site.Name == s.Results.Predictions, "WHO IS IN YOUR FILE OF NEW ROWS, among its own that every site has")
		add(reveals && i == first, "WHO IS IN YOUR FILE, among all the ids that it submits, and how many ids you have")
		add(reveals && holds && i != first, "WHO IS IN YOUR FILE, among its own ids that every other site has too")
		add(!columns, "the labels of your categories")
		add(!columns && holds, "the common effects, and rounded pooled means and scales")
		add(!columns && holds && len(s.DataSites()) == 2, "roughly your own means and scales, by taking its share from the pooled ones")
		add(columns && holds, "its own columns' effects")
		add(i == first, "lambda, the cross-validated error and objective, and the variance of any groups' levels")
		add(s.ReceivesModel(site.Key), wholeModel)
		add(s.Protocol == study.Open, "YOUR ROWS, as the protocol says")
		t.line("Learns", "%s: %s", site.Name, cmp.Or(strings.Join(learns, "; "), "nothing more"))
	}
	if s.Holding(s.Lead) < 0 {
		learns := "how many ids the sites share"
		if s.ReceivesModel(s.Lead) {
			learns += "; " + wholeModel
		}
		t.line("Learns", "the lead: %s", learns)
	}
}

const wholeModel = "the whole model, with your columns' effects, labels, means and scales"

func (t terms) printPredictions() {
	to := t.study.Results.Predictions
	if to == "" {
		t.line("Predictions", "go to nobody")
		return
	}
	state := fmt.Sprintf("They are OFF until you add --allow-predictions-to %s.", to)
	if t.approval.PredictionsTo == to {
		state = "You allow this."
	}
	columns := "every column of yours in the model"
	if t.table != nil && t.table.Rows > 0 {
		columns = t.columns(true)
	}
	if to == t.study.Sites[t.self].Name {
		t.line("Predictions", "go to you, and can show you the other sites' values in each new row. %s", state)
		return
	}
	t.line("Predictions", "go to %s, who MAY LEARN EACH NEW ROW'S VALUES of: %s. %s", to, columns, state)
}

// printLimits lists the limits in force by their flags.
func (t terms) printLimits() {
	limits := reflect.ValueOf(t.approval.Limits.WithDefaults(t.study))
	var flags []string
	for field, value := range limits.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		flag := "--" + strings.ReplaceAll(name, "_", "-")
		switch value := value.Interface().(type) {
		case bool:
			if value {
				flags = append(flags, flag)
			}
		case float64:
			flags = append(flags, fmt.Sprintf("%s %.4g", flag, value))
		default:
			flags = append(flags, fmt.Sprintf("%s %v", flag, value))
		}
	}
	if t.study.Protocol == study.Open {
		t.line("Limits", "only those on hours and on predictions hold in an open study")
	}
	const perLine = 5
	for some := range slices.Chunk(flags, perLine) {
		t.line("Limits", "%s", strings.Join(some, "  "))
	}
}
