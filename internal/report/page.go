package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"example.com/riata/internal/chart"
	"example.com/riata/internal/display"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	styleSource string
	//go:embed page.js
	scriptSource string
)

var templates = sync.OnceValue(func() *template.Template {
	// The page's policy lets this one script run, and no other.
	hash := sha256.Sum256([]byte(scriptSource))
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(styleSource) },
		"script":     func() template.HTML { return template.HTML("<script>" + scriptSource + "</script>") },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
	}).Parse(pageSource))
})

// A chapter is the report of one outcome, or the index of many.
type chapter struct {
	ID, Title, Subtitle string
	Sections            []section
	err                 error
}

type section struct {
	ID, Title string
	Parts     parts
}

// parts are pieces of the page that a sheet rendered. An empty one had nothing to show.
type parts []template.HTML

func writePage(w io.Writer, chapters ...chapter) error {
	for _, c := range chapters {
		if c.err != nil {
			return c.err
		}
	}
	return templates().ExecuteTemplate(w, "page", chapters)
}

// A sheet renders the parts of one chapter within a number of bytes. It keeps the first error.
type sheet struct {
	// prefix starts the chapter's ids, and name those of the files that can be saved from it.
	prefix, name string
	room, used   int
	leftOut      int
	err          error
}

// draft renders a template without counting its bytes.
func (p *sheet) draft(name string, data any) template.HTML {
	var out strings.Builder
	if p.err == nil {
		p.err = templates().ExecuteTemplate(&out, name, data)
	}
	return template.HTML(out.String())
}

func (p *sheet) keep(part template.HTML) template.HTML {
	p.used += len(part)
	return part
}

func (p *sheet) render(name string, data any) template.HTML { return p.keep(p.draft(name, data)) }

// chapter leaves out the sections that have nothing to show.
func (p *sheet) chapter(title, subtitle string, sections ...section) chapter {
	sections = slices.DeleteFunc(sections, func(s section) bool {
		return !slices.ContainsFunc(s.Parts, func(part template.HTML) bool { return part != "" })
	})
	for k := range sections {
		sections[k].ID = p.prefix + sections[k].ID
	}
	if p.leftOut > 0 {
		sections[0].Parts = append(sections[0].Parts, p.render("intro", fmt.Sprintf("To keep this file small, %s %s left out.",
			display.Counted(p.leftOut, "figure"), agree(p.leftOut, "is", "are"))))
	}
	return chapter{p.prefix + "report", title, subtitle, sections, p.err}
}

// A save is a link that holds its file, and so needs no script.
type save struct {
	Text, Of, File string
	URL            template.URL
}

var mediaTypes = map[string]string{"svg": "image/svg+xml", "csv": "text/csv"}

// urlSyntax escapes what would end or change a data URL. The template escapes all else that a URL cannot hold.
var urlSyntax = strings.NewReplacer("%", "%25", "#", "%23")

func (p *sheet) save(text, title, extension, content string) save {
	words := strings.FieldsFunc(strings.ToLower(display.Shorten(p.name)+" "+title), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	return save{text, title, strings.Join(words, "-") + "." + extension,
		template.URL("data:" + mediaTypes[extension] + ";charset=utf-8," + urlSyntax.Replace(content))}
}

// A figure is a drawing from package chart, which escapes all of its text.
type figure struct {
	Title, Caption string
	// Narrow, if set, takes the place of SVG on a phone.
	SVG, Narrow template.HTML
	Save        save
}

// chartWidth fits a phone with its text at nearly full size, and two charts side by side on a page.
const chartWidth = 380

func newFigure(title string, c chart.Chart, caption string) figure {
	c.Width, c.Name = chartWidth, fmt.Sprintf("%s: %s against %s", title, c.YLabel, c.XLabel)
	return figure{Title: title, Caption: caption, SVG: template.HTML(c.SVG())}
}

// figures renders those that leave a quarter of the room for the last listing.
func (p *sheet) figures(all ...figure) template.HTML {
	var kept []figure
	used := p.used
	for _, f := range all {
		f.Save = p.save("Save as SVG", f.Title, "svg", string(f.SVG))
		bytes := len(p.draft("figures", []figure{f}))
		if used+bytes > p.room*3/4 {
			p.leftOut++
			continue
		}
		kept, used = append(kept, f), used+bytes
	}
	if kept == nil {
		return ""
	}
	return p.render("figures", kept)
}
