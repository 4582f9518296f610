package display

import (
	"strings"
	"testing"
)

func TestLabelsKeepLongNamesApart(t *testing.T) {
	pad := strings.Repeat("long name ", 6)
	names := []string{"age", "age", pad + pad, Shorten(pad + pad)}
	for _, first := range []string{"left", "right"} {
		for _, second := range []string{"early", "late"} {
			names = append(names, pad+first+pad+second+pad)
		}
	}
	labels, seen := Labels(names), map[string]bool{}
	for _, label := range labels {
		if seen[label] || len(Characters(label)) > labelLength+len(" (2)") {
			t.Errorf("%q is repeated or long", label)
		}
		seen[label] = true
	}
	if labels["age"] != "age" || !strings.Contains(labels[names[4]], "early") || !strings.Contains(labels[names[5]], "late") {
		t.Errorf("the labels are %q", labels)
	}
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	const accented = "e\u0301\u0323"
	if got, want := Shorten(strings.Repeat(accented, 50)), strings.Repeat(accented, 20)+"…"+strings.Repeat(accented, 19); got != want {
		t.Errorf("got %q", got)
	}
}
