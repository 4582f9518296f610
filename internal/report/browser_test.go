package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/riata"
	"example.com/riata/internal/display"
)

var (
	browsers = flag.String("browsers", "", "those in which to open the reports: chromium, firefox, or both with a comma")
	pictures = flag.String("pictures", "", "a folder in which to keep a picture or a PDF of each")
)

// The widths of the window, in pixels.
const phone, laptop = 390, 1100

// fixtures are fitted once for both browsers.
type fixtures struct {
	models map[string]*riata.Model
	pages  map[string]string
	events int
}

func newFixtures(t *testing.T) *fixtures {
	f := &fixtures{pages: map[string]string{"drugs": render(t, drugs(t)...)}, models: map[string]*riata.Model{
		"sites": sites(t, riata.Options{Taus: []riata.Float{riata.Inf}}, 0, 5, 10, 25), "blend": sites(t, riata.Options{Blend: true}, 0, 5),
		"schools": schools(t), "screen": examined(t), "patients": patientModel(t), "left out": leftOut(t), "awkward": awkward(t),
		"districts": districts(t), "subtypes": subtypes(t),
	}}
	f.models["customers"], f.events = customers(t, riata.Options{Intervals: true})
	for name, m := range f.models {
		f.pages[name] = render(t, m)
	}
	return f
}

func TestInBrowsers(t *testing.T) {
	if *browsers == "" {
		t.Skip("needs -browsers")
	}
	f, starters := newFixtures(t), map[string]func(*testing.T) *browser{"chromium": startChromium, "firefox": startFirefox}
	for name := range strings.SplitSeq(*browsers, ",") {
		t.Run(name, func(t *testing.T) {
			b := starters[name](t)
			defer b.quit(t)
			for _, c := range []struct {
				name string
				run  func(tab)
			}{
				{"levels are shown", f.levelsAreShown}, {"effects can be searched and sorted", f.effectsCanBeFound}, {"findings are ranked", f.findingsAreRanked},
				{"a classifier is judged", f.classifierIsJudged}, {"survival is judged", f.survivalIsJudged}, {"groups are comparable", f.groupsAreComparable},
				{"comparisons are paired", f.comparisonsArePaired}, {"names are apart and upright", f.namesAreUpright}, {"files can be saved", f.filesCanBeSaved},
				{"outcomes have an index", f.outcomesHaveAnIndex}, {"groupings and classes are shown", f.groupingsAndClassesAreShown},
			} {
				for _, width := range []int{laptop, phone} {
					t.Run(fmt.Sprint(c.name, " at ", width), func(t *testing.T) { c.run(tab{b, t, width}) })
				}
			}
			for _, width := range []int{laptop, phone} {
				t.Run(fmt.Sprint("every page fits ", width), func(t *testing.T) { f.everyPageFits(tab{b, t, width}) })
			}
			t.Run("print is complete", func(t *testing.T) { f.printIsComplete(tab{b, t, laptop}) })
			t.Run("it reads without script", func(t *testing.T) { f.readsWithoutScript(tab{b, t, phone}) })
			t.Run("contents themes and names", func(t *testing.T) { f.isAccessible(tab{b, t, laptop}) })
		})
	}
}

// want checks that the displayed text of a selection matches every pattern.
func (b tab) want(selector string, patterns ...string) {
	b.Helper()
	text := b.text(selector)
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(text) {
			b.Errorf("%s does not match %q:\n%.1500s", selector, pattern, text)
		}
	}
}

// column returns the first line of each displayed cell under a heading.
func (b tab) column(section, heading string) []string {
	b.Helper()
	return ask[[]string](b, `(heading => [...heading.closest("table").tBodies[0].rows].filter(row => row.getClientRects().length)
		.map(row => row.cells[heading.cellIndex].firstChild?.textContent.trim() ?? ""))(all(%q).find(th => th.textContent === %q))`, section+" thead th", heading)
}

func (b tab) numbers(section, heading string) (values []float64) {
	b.Helper()
	for _, text := range b.column(section, heading) {
		if v, err := strconv.ParseFloat(text, 64); err == nil {
			values = append(values, v)
		}
	}
	return values
}

func (b tab) keep(name string, content []byte) {
	if *pictures != "" {
		check(b.T, os.WriteFile(filepath.Join(*pictures, b.name+" "+name), content, 0o644))
	}
}

func (f *fixtures) levelsAreShown(b tab) {
	b.open(f.pages["sites"])
	b.want("#findings", "groups stand out in level", "Furthest from the common level: “site 3” at \\+1[45]")
	for k, want := range []float64{15, -10, -5, 0} {
		if got := b.numbers("#levels", "Level")[k]; math.Abs(got-want) > 1 {
			b.Errorf("level %d is %v, not about %v", k, got, want)
		}
	}
}

func (f *fixtures) effectsCanBeFound(b tab) {
	m := f.models["schools"]
	b.open(f.pages["schools"])
	b.write("#deviations input", "S027 prior")
	common, own := m.Common.At(0), m.Deviations[26].At(0)
	got := slices.Concat(b.column("#deviations", "Group"), b.column("#deviations", "Common"), b.column("#deviations", "Deviation"), b.column("#deviations", "Total"))
	if want := []string{"s027", display.Signed(common), display.Signed(own), display.Signed(common + own)}; !slices.Equal(got, want) {
		b.Errorf("the search found %q, not %q", got, want)
	}
	b.write("#deviations input", "s999")
	b.want("#deviations output", "No row matches")
	b.write("#deviations input", "s0")
	b.click("#deviations thead th:nth-child(1) button")
	if groups := b.column("#deviations", "Group"); len(groups) < 99 || !slices.IsSorted(groups) {
		b.Errorf("the groups are %q", groups)
	}
	b.click("#deviations thead th:nth-child(5) button")
	b.click("#deviations thead th:nth-child(5) button")
	if totals := b.numbers("#deviations", "Total"); len(totals) < 50 || !slices.IsSorted(totals) {
		b.Errorf("the totals are %v", totals)
	}

	b.open(f.pages["screen"])
	b.write("#deviations input", "mut.NRAS")
	b.want("#deviations tbody tr", `^skin mut.NRAS \S+ \+[78]\.\d+ \+[89]\.\d+ \d\d of 90`)
}

func (f *fixtures) findingsAreRanked(b tab) {
	b.open(f.pages["screen"])
	b.want("#findings ol li", `^“gex.1”: \+.*\n“gex.2”: -.*\n“gex.3”: \+.*\n“gex.4”: -.*\n“gex.5”: \+`)
	b.want("#deviations tbody tr.faint", `mut.VHL too few to judge .* 1 of \d+`)
	if text := b.text("#findings .findings"); strings.Contains(text, "mut.VHL") {
		b.Errorf("a finding rests on one carrier: %s", text)
	}
}

func (f *fixtures) classifierIsJudged(b tab) {
	b.open(f.pages["customers"])
	b.want(".subtitle", fmt.Sprintf("%d events, where “y” is “yes”", f.events))
	b.want("#findings", `AUC is 0\.[78]\d\d \(95% interval`)
	b.want("#findings", `The effects differ between groups \(p [=≤] 0\.0`, `corrected, 1\.0\d+ per unit \(95% interval 1\.0`)
	b.want("#prediction", "Brier score", "Calibration slope")
	b.want("#prediction svg", "sensitivity", "observed risk")
	b.want("#common", "contact=telephone against “cellular”")
	perSD := b.numbers("#common", "Odds ratio per SD")[0]
	if m := f.models["customers"]; math.Abs(perSD/math.Exp(m.Common.At(1)*m.Scales[1])-1) > 0.01 {
		b.Errorf("the odds ratio of duration is %v per SD", perSD)
	}
	b.want("#deviations tbody tr", `student duration .* 1\.02\d \d+\.?\d* per SD`)
}

func (f *fixtures) survivalIsJudged(b tab) {
	b.open(f.pages["patients"])
	b.want(".subtitle", `\d{3} events, where “status” is “dead”`)
	b.want("#findings", `C-index is 0\.[67]`, "hazard ratios for “status” being “dead”")
	b.want("#prediction svg", "observed risk by time")
	b.want("#survival svg", "highest risk", `large \(\d+ events\)`)
	b.want("#common", "Hazard ratio per SD", "against “hormonal”")
	b.want("#deviations thead", "Hazard ratio")
}

func (f *fixtures) groupsAreComparable(b tab) {
	b.open(f.pages["patients"])
	groups := f.models["patients"].Groups // large, medium, small
	if groups[0].Error.Mean < groups[2].Error.Mean {
		b.Fatal("the deviance should be worst where the C-index is best")
	}
	if got := b.column("#groups", "Group"); !slices.Equal(got, []string{"small", "medium", "large"}) || !slices.IsSorted(b.numbers("#groups", "C-index")) {
		b.Errorf("from the worst, the groups are %q", got)
	}
}

func (f *fixtures) comparisonsArePaired(b tab) {
	b.open(f.pages["screen"])
	c, bold := f.models["screen"].Comparison, 0
	for _, m := range c.Methods {
		for _, difference := range m.GroupDifferences {
			bold += int(indicator(math.Abs(difference.Mean) > 2*difference.SE))
		}
	}
	byGroup := "#comparison > .listing"
	if got, want := b.column(byGroup, "Pooled less shared")[3], display.Signed(c.Methods[0].GroupDifferences[3].Mean); got != want {
		b.Errorf("the difference in skin is %s, not %s", got, want)
	}
	if got := len(b.texts(byGroup + " td strong")); got != bold || bold == 0 {
		b.Errorf("%d differences are in bold, and %d are clear", got, bold)
	}
	b.open(f.pages["left out"])
	b.want("#findings", "whole held-out groups of “tissue”")
	if text := b.text("main"); strings.Contains(text, "held-out rows") || len(b.texts(byGroup+" td strong")) > 0 {
		b.Errorf("the page speaks of rows, or makes much of one fold: %s", text)
	}
}

func (f *fixtures) namesAreUpright(b tab) {
	b.open(f.pages["awkward"])
	if got := b.column("#common", "Feature"); !slices.Equal(got, awkwards) {
		b.Errorf("the features are %q", got)
	}
	for _, chart := range []string{"#deviations svg", "#cross-validation figure:nth-child(2) svg"} {
		text := strings.ReplaceAll(strings.Join(b.texts(chart+" text"), ""), " ", "")
		for _, name := range []string{"LEFT", "RIGHT", japanese, arabic, formula} {
			if !strings.Contains(text, strings.ReplaceAll(name, " ", "")) {
				b.Errorf("%s lacks %s", chart, name)
			}
		}
	}
	if turned := ask[[]string](b, `all("main *").filter(node => (style => style.transform.match(/^matrix\((?!1, 0, 0, 1)/) || style.writingMode !== "horizontal-tb")(getComputedStyle(node))
		|| node.getCTM?.().b).map(node => node.textContent)`); len(turned) > 0 {
		b.Errorf("these are not upright: %q", turned)
	}
	// Unless it is isolated, an Arabic name draws the number that follows it over to its left.
	b.open(strings.Replace(f.pages["awkward"], "</style>", "li { white-space: nowrap }</style>", 1))
	if !ask[bool](b, `(text => {
		const left = at => { const range = new Range(); range.setStart(text, at); range.setEnd(text, at + 1); return box(range).left; };
		return left(text.data.search(/\d/)) > left(text.data.search(/\p{sc=Arabic}/u));
	})(one("#findings ol li").firstChild)`) {
		b.Error("an Arabic name has changed places with its effect")
	}
	if n := ask[int](b, `document.querySelectorAll("img, script").length`); n != 1 {
		b.Error("a name became markup")
	}
}

// download clicks a link, and returns the file that the browser then saves.
func (b tab) download(selector string) []byte {
	b.Helper()
	path := filepath.Join(b.downloads, ask[string](b, `one(%q).download`, selector))
	b.click(selector)
	for range 600 {
		if content, err := os.ReadFile(path); err == nil && len(content) > 0 {
			check(b.T, os.Remove(path))
			return content
		}
		time.Sleep(100 * time.Millisecond)
	}
	b.Fatalf("%s was not saved", path)
	return nil
}

func (f *fixtures) filesCanBeSaved(b tab) {
	b.open(f.pages["awkward"])
	if lacking := ask[[]string](b, `[...all("figure").filter(node => !node.querySelector("a[download$='.svg']")),
		...all(".listing").filter(node => !node.querySelector("a[download$='.csv']") ||
			node.querySelector(".plot") && !(node.querySelector("a[download$='.svg']") && node.querySelectorAll("th.plot span").length > 1))].map(node => node.innerText)`); len(lacking) > 0 {
		b.Errorf("these cannot be saved, or have no scale: %.200q", lacking)
	}
	saved := b.download("#common a[download$='.csv']")
	records, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(saved, []byte("\ufeff")))).ReadAll()
	check(b.T, err)
	for j, name := range awkwards {
		value, _ := strconv.ParseFloat(records[1+j][1], 64)
		if records[1+j][0] != when(name == formula, "'")+name || value != f.models["awkward"].Common.At(j) {
			b.Errorf("row %d is %q", j, records[1+j])
		}
	}
	for _, selector := range []string{"#common a[download$='.svg']", "#deviations figure a"} {
		var picture struct {
			XMLName xml.Name `xml:"http://www.w3.org/2000/svg svg"`
			Texts   []string `xml:"text"`
		}
		saved = b.download(selector)
		check(b.T, xml.Unmarshal(saved, &picture))
		if !slices.Contains(picture.Texts, markup) || !slices.Contains(picture.Texts, japanese) {
			b.Errorf("the picture's texts are %q", picture.Texts)
		}
	}
}

func (f *fixtures) outcomesHaveAnIndex(b tab) {
	b.open(f.pages["drugs"])
	b.want("h1", "^3 outcomes$")
	b.want("#findings", "predictions of 2 of 3 outcomes")
	if got := b.column("#outcomes", "Outcome"); !slices.Equal(got, []string{"drug strong", "drug weak", "drug inert"}) {
		b.Errorf("the outcomes are %q", got)
	}
	b.write("#effects input", "gex.B weak")
	b.want("#effects tbody tr", `^drug weak gex.B \+`)
	b.click("#outcomes tbody tr:nth-child(2) a")
	b.want("h1", "^drug weak$")
	b.click("nav a[href$='common']")
	b.want("h1", "^drug weak$")
	b.want("section:target", "gex.B")
	b.click(".kicker a")
	b.want("h1", "^3 outcomes$")
}

func (f *fixtures) groupingsAndClassesAreShown(b tab) {
	b.open(f.pages["districts"])
	b.want(".subtitle", "3 groups by “district”, 12 groups by “school” within “district” and 2 groups by “sex”")
	b.want("#levels h3", "district\n.*school\n.*sex")
	b.want("#findings", "Furthest from the level of their “district”: “district=east/school=s001”")
	b.write("#deviations input", "s006 prior")
	for heading, want := range map[string]float64{"Common": 1, "Inherited": 2, "Deviation": 3, "Total": 6} {
		if got := b.numbers("#deviations", heading); len(got) != 1 || math.Abs(got[0]-want) > 0.5 {
			b.Errorf("%s is %v, not about %v", heading, got, want)
		}
	}
	b.open(f.pages["subtypes"])
	b.want("#findings ol", "“ER”, for “luminal”", "“KRT5”, for “basal”")
	b.write("#deviations input", "north luminal ER")
	b.want("#deviations tbody tr", `^north ER luminal \+\S+ \+`)
}

// misfits lists what runs off the screen or out of its chart, overlaps, or is too small to read.
const misfits = `[
	...(document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : []),
	...all("th, td").filter(cell => box(cell).right > innerWidth || box(cell).left < 0 || cell.scrollWidth > cell.clientWidth + 8).map(cell => "a cell is cut: " + cell.innerText),
	...all(".scroll").filter(table => table.scrollWidth > table.clientWidth + 1).map(table => "a table scrolls sideways: " + table.querySelector("table").ariaLabel),
	...all("svg text").flatMap(text => {
		const own = box(text), frame = box(text.ownerSVGElement), size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
		return size < 11 ? ["small: " + text.textContent] : own.left < frame.left - 1 || own.right > frame.right + 1 || own.bottom > frame.bottom + 1 ? ["clipped: " + text.textContent] : [];
	}),
	...all("th.plot span + span").filter(tick => ink(tick).left < ink(tick.previousSibling).right).map(tick => "ticks overlap at " + tick.innerText),
]`

func (f *fixtures) everyPageFits(b tab) {
	for name, page := range f.pages {
		b.open(page)
		if faults := ask[[]string](b, misfits); len(faults) > 0 {
			b.Errorf("%s has %d faults: %q", name, len(faults), faults[:min(5, len(faults))])
		}
		if *pictures != "" {
			b.keep(fmt.Sprint(name, " ", b.width, ".png"), b.capture("browsingContext.captureScreenshot", object{"origin": "document"}))
		}
	}
}

// print returns the words on the page when it is printed to A4.
func (b tab) print(name string) string {
	pdf := b.capture("browsingContext.print", object{"page": object{"width": 21, "height": 29.7}, "shrinkToFit": false})
	b.keep(name+".pdf", pdf)
	command := exec.Command("pdftotext", "-layout", "-", "-")
	command.Stdin = bytes.NewReader(pdf)
	text, err := command.Output()
	check(b.T, err)
	return strings.Join(strings.Fields(string(text)), " ")
}

func (f *fixtures) printIsComplete(b tab) {
	b.open(f.pages["schools"])
	rows, cells := b.texts("#levels tbody tr, #deviations tbody tr:has(.up, .down)"), b.texts("#deviations svg text[font-size]")
	b.write("#deviations input", "s027") // a search on the screen must not shorten the print
	printed := b.print("schools")
	_, fromHeat, _ := strings.Cut(printed, "Heat map of deviations")
	heat, _, _ := strings.Cut(fromHeat, "Every effect")
	if len(rows) < schoolCount+100 || len(cells) < heatGroups {
		b.Fatalf("there are only %d rows and %d cells", len(rows), len(cells))
	}
	for _, row := range rows {
		if start, _, _ := strings.Cut(row, " ±"); !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(start), " ", " (?:.* )??")).MatchString(printed) {
			b.Fatalf("the print lacks the row %q", row)
		}
	}
	for _, cell := range cells {
		if !strings.Contains(heat, cell) {
			b.Fatalf("the printed heat map lacks %s", cell)
		}
	}
	// The last column of each table shows that none is cut at the margin.
	for name, texts := range map[string][]string{
		"patients": {"Calibration slope", "highest risk", "Hazard ratio per SD", "Deviation per SD"},
		"screen":   {"less shared", "Minus shared", "Share of halves"},
		"awkward":  {"LEFT", "RIGHT", "Deviation per SD"},
		"drugs":    {"3 outcomes", "drug strong Linear regression", "drug inert Linear regression"},
	} {
		b.open(f.pages[name])
		printed := b.print(name)
		for _, text := range texts {
			if !strings.Contains(printed, text) {
				b.Errorf("the print of %s lacks %q", name, text)
			}
		}
	}
}

func (f *fixtures) readsWithoutScript(b tab) {
	const content = "tbody tr, .findings, svg text"
	b.open(f.pages["schools"])
	with := b.text(content)
	b.open(regexp.MustCompile(`; script-src '[^']*'`).ReplaceAllString(f.pages["schools"], ""))
	if b.text(content) != with || len(b.texts("input, button")) > 0 {
		b.Error("without script the page loses some content, or has controls that do nothing")
	}
	if saved := b.download("#levels a[download$='.csv']"); bytes.Count(saved, []byte("\n")) != 1+schoolCount {
		b.Errorf("the saved table is %.200s", saved)
	}
	if outside := ask[[]string](b, `[...performance.getEntriesByType("resource").map(entry => entry.name),
		...[...document.querySelectorAll("[src], [href]")].map(node => node.getAttribute("href")).filter(address => !/^(#|data:)/.test(address))]`); len(outside) > 0 {
		b.Errorf("the page refers to %q", outside)
	}
}

// contrasts gives the brightness of the paper, and the least contrast of any text with it, as WCAG defines them.
const contrasts = `(luminance => {
	const paper = luminance(getComputedStyle(document.body).backgroundColor);
	const inks = all("p, li, a, td, th, small, dt, svg text").map(node => luminance(getComputedStyle(node)[node.ownerSVGElement ? "fill" : "color"].replace("currentcolor", getComputedStyle(node).color)));
	return [paper, Math.min(...inks.map(ink => (Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05)))];
})(color => color.match(/[\d.]+/g).slice(0, 3).reduce((sum, v, k) => sum + [0.2126, 0.7152, 0.0722][k] * ((v / 255 + 0.055) / 1.055) ** 2.4, 0))`

func (f *fixtures) isAccessible(b tab) {
	b.open(f.pages["patients"])
	if contents, headings := b.texts("nav a"), b.texts("h2"); len(contents) < 5 || !slices.Equal(contents, headings) {
		b.Errorf("the contents are %q, and the headings %q", contents, headings)
	}
	b.click("nav a[href='#survival']")
	if top := ask[float64](b, `box(one("#survival")).top`); math.Abs(top) > 50 {
		b.Errorf("the link leaves its section %v pixels down", top)
	}
	names := ask[[]string](b, `all("svg").map(chart => chart.querySelector("title").textContent)`)
	for _, name := range names {
		var found struct{ Nodes []any }
		b.do("browsingContext.locateNodes", object{"locator": object{"type": "accessibility", "value": object{"name": name}}}, &found)
		if len(name) < 20 || len(found.Nodes) == 0 {
			b.Errorf("a screen reader finds no chart named %q", name)
		}
	}
	dark := ask[[2]float64](b, "%s", contrasts)
	b.click("#theme")
	light := ask[[2]float64](b, "%s", contrasts)
	if len(names) < 5 || dark[0] > 0.05 || light[0] < 0.9 || min(dark[1], light[1]) < 4.5 {
		b.Errorf("there are %d charts; the paper and the contrast are %v in the dark, and %v in the light", len(names), dark, light)
	}
}
