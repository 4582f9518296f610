package report

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"

	"example.com/riata"
	"example.com/riata/internal/display"
)

// labels holds a short form of each name from the data, no two of them alike.
type labels map[string]string

// label fits a name to a chart.
func (l labels) label(name string) string {
	short, known := l[name]
	if !known {
		short = display.Shorten(name)
	}
	return isolate(display.Printable(short))
}

// quoted fits a name to a sentence.
func (l labels) quoted(name string) string {
	const longest = 80
	if utf8.RuneCountInString(name) > longest {
		return "“" + l.label(name) + "”"
	}
	return "“" + isolate(display.Printable(name)) + "”"
}

// whole fits a name to a table, where it can wrap and be searched for.
func (l labels) whole(name string) string {
	const longest = 200
	if utf8.RuneCountInString(name) > longest {
		return l.label(name)
	}
	return display.Printable(name)
}

// isolate keeps right-to-left text from changing places with the words and numbers around it.
func isolate(text string) string {
	const firstStrongIsolate, popIsolate = "\u2068", "\u2069"
	if !strings.ContainsFunc(text, func(r rune) bool {
		if r < utf8.RuneSelf {
			return false
		}
		p, _ := bidi.LookupRune(r)
		return p.Class() == bidi.R || p.Class() == bidi.AL || p.Class() == bidi.AN
	}) {
		return text
	}
	return firstStrongIsolate + text + popIsolate
}

var goString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// isolateQuoted isolates the names in a note.
func isolateQuoted(note string) string { return goString.ReplaceAllStringFunc(note, isolate) }

func clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return display.Printable(text)
}

func listed(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// capital is for the report's own words, which are ASCII.
func capital(text string) string {
	if text == "" {
		return ""
	}
	return string(unicode.ToUpper(rune(text[0]))) + text[1:]
}

// when returns the text if it applies.
func when(applies bool, text string) string {
	if applies {
		return text
	}
	return ""
}

func outOf(some, all int, noun string) string {
	return display.Thousands(some) + " of " + display.Counted(all, noun)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func rounded(v float64) string { return display.Rounded(v, 3) }

// ratio shows enough digits to tell a ratio from 1.
func ratio(v float64) string {
	const most = 6
	if distance := math.Abs(v - 1); distance > 0 && distance < 0.1 {
		return fmt.Sprintf("%.*f", min(most, int(1-math.Floor(math.Log10(distance)))), v)
	}
	return rounded(v)
}

func between(low, high float64, format func(float64) string) string {
	return format(low) + " to " + format(high)
}

func withError(e riata.Estimate) string {
	return strings.ReplaceAll(display.WithError(e.Mean, e.SE), " ", "\u00a0") // so that no line breaks inside it
}

// pValue gives a bound where no draw of the test was as extreme as the data.
func pValue(test *riata.GroupTest) string {
	return "p\u00a0" + cmp.Or(when(test.P <= 1/float64(test.Draws+1), "≤"), "=") + "\u00a0" + display.Rounded(test.P, 2)
}

var scoreNames = map[riata.Score]string{
	riata.MSE: "mean squared error", riata.MAE: "mean absolute error", riata.AUC: "AUC", riata.CIndex: "C-index", riata.Misclassification: "misclassification rate",
}

func scoreName(score riata.Score) string { return cmp.Or(scoreNames[score], string(score)) }

func direction(score riata.Score) string {
	if score.HigherIsBetter() {
		return "Higher is better."
	}
	return "Lower is better."
}
