package display

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// labelLength is the most characters in a shortened name.
const labelLength = 40

// Characters splits text where a reader would, so that no accent or emoji is cut in two.
func Characters(text string) (all []string) {
	all = make([]string, 0, utf8.RuneCountInString(text))
	for state := -1; text != ""; {
		var character string
		character, text, _, state = uniseg.FirstGraphemeClusterInString(text, state)
		all = append(all, character)
	}
	return all
}

// Shorten keeps a long name from stretching a table. Where several names are shown, use Labels.
func Shorten(name string) string {
	if len(name) <= labelLength {
		return name
	}
	all := Characters(name)
	if len(all) <= labelLength {
		return name
	}
	return strings.Join(all[:labelLength/2], "") + "…" + strings.Join(all[len(all)-labelLength/2+1:], "")
}

// Labels shortens each name, and gives no two the same label. Names that differ only in the part that
// Shorten drops keep the place where they differ.
func Labels(names []string) map[string]string {
	labels, alike := make(map[string]string, len(names)), map[string][]string{}
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	for _, name := range sorted {
		labels[name] = Shorten(name)
		alike[labels[name]] = append(alike[labels[name]], name)
	}
	for _, set := range alike {
		for k := 0; len(set) > 1 && k < len(set); k++ {
			labels[set[k]] = around(set[k], set[max(0, k-1):min(len(set), k+2)])
		}
	}
	taken := make(map[string]bool, len(sorted))
	for _, name := range sorted {
		label := labels[name]
		for n := 2; taken[label]; n++ {
			label = fmt.Sprintf("%s (%d)", labels[name], n)
		}
		labels[name], taken[label] = label, true
	}
	return labels
}

// around keeps a name's two ends, and the place where it parts from the most similar of its neighbours.
func around(name string, neighbours []string) string {
	all, parting := Characters(name), 0
	if len(all) <= labelLength {
		return name
	}
	for _, other := range neighbours {
		theirs, same := Characters(other), 0
		for other != name && same < min(len(all), len(theirs)) && all[same] == theirs[same] {
			same++
		}
		parting = max(parting, same)
	}
	const end, middle = labelLength / 4, labelLength/2 - 2
	from := max(end+1, min(parting-middle/2, len(all)-end-middle-1))
	return strings.Join(slices.Concat(all[:end], []string{"…"}, all[from:from+middle], []string{"…"}, all[len(all)-end:]), "")
}
