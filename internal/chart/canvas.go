// Package chart draws line charts, forest plots and heat maps as self-contained SVG. All text is escaped,
// and none is rotated, so that names in any script stay upright. Ink is currentColor, which a page can restyle.
package chart

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"example.com/riata/internal/display"
)

// The size of text and the distance between its lines, in pixels.
const fontSize, lineHeight = 13, 17

// Ink is the colour of text. Up and Down are those of positive and negative values.
const Ink, Up, Down, Grey = "currentColor", "#d55e00", "#1a80c4", "#8b96a1"

// palette follows Okabe and Ito's, which stays distinct under colour blindness.
var palette = []string{Down, Up, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", Ink, "#8c6d31"}

const (
	gridStroke = `stroke="currentColor" stroke-opacity=".12"`
	axisStroke = `stroke="currentColor" stroke-opacity=".55" fill="none"`
	centred    = `text-anchor="middle"`
	flushRight = `text-anchor="end"`
)

// A canvas is the body of a figure, drawn from the top down. Its height is known at the end.
type canvas struct {
	strings.Builder
	width float64
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func escape(text string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(text)) // a Builder cannot fail
	return out.String()
}

// text writes one line, whose middle is at the height y.
func (c *canvas) text(x, y float64, attributes, text string) {
	c.printf(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y+fontSize/3., attributes, escape(text))
}

// lines writes lines from the height top down, and returns where they end.
func (c *canvas) lines(x, top float64, attributes string, lines []string) float64 {
	for _, line := range lines {
		c.text(x, top+lineHeight/2., attributes, line)
		top += lineHeight
	}
	return top
}

// heading writes the title, if there is one, and returns where it ends.
func (c *canvas) heading(title string) float64 {
	const boldWidening = 1.15
	return c.lines(2, 4, `font-weight="bold"`, wrap(title, c.width/boldWidening))
}

// svg closes the figure. The name is what a screen reader says in its place.
func (c *canvas) svg(height float64, name string) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0[1]f" height="%.0[2]f" viewBox="0 0 %.0[1]f %.0[2]f" role="img" `+
		`font-family="sans-serif" font-size="%[3]d" color="#1c2530" fill="currentColor">`+"\n"+
		`<title>%[4]s</title><rect class="paper" width="100%%" height="100%%" fill="#fff"/>`+"\n%[5]s</svg>\n",
		c.width, height, fontSize, escape(name), c.String())
}

// textWidth is a generous guess at a text's width in pixels, since the reader's font is not known.
func textWidth(text string) float64 {
	ems := 0.0
	for _, character := range display.Characters(text) {
		switch first := []rune(character)[0]; {
		case uniseg.StringWidth(character) == 0:
		case uniseg.StringWidth(character) > 1 || strings.ContainsRune("MWmw@%…", first):
			ems += 1.03
		case strings.ContainsRune(" .,:;'()-fijlrtI", first):
			ems += 0.41
		case unicode.In(first, unicode.Digit, unicode.Arabic, unicode.Hebrew) || first < unicode.MaxASCII && !unicode.IsUpper(first):
			ems += 0.64
		default:
			ems += 0.82
		}
	}
	return ems * fontSize
}

// wrap breaks text into lines of at most the width, between words where it can.
func wrap(text string, width float64) (lines []string) {
	line := ""
	for state := -1; text != ""; {
		var word string
		word, text, _, state = uniseg.FirstLineSegmentInString(text, state)
		for _, piece := range pieces(word, width) {
			if line != "" && textWidth(strings.TrimSpace(line+piece)) > width {
				lines, line = append(lines, strings.TrimSpace(line)), ""
			}
			line += piece
		}
	}
	if line != "" {
		lines = append(lines, line)
	}
	return lines
}

var wordPart = regexp.MustCompile(`[^_=.]+[_=.]*|[_=.]+`)

// pieces cuts a word that is too wide after its separators or, failing that, between its characters.
func pieces(word string, width float64) (all []string) {
	if textWidth(word) <= width {
		return []string{word}
	}
	for _, part := range wordPart.FindAllString(word, -1) {
		if textWidth(part) <= width {
			all = append(all, part)
		} else {
			all = append(all, display.Characters(part)...)
		}
	}
	return all
}

// widest returns the width of the widest text, or limit if that is less.
func widest(texts []string, limit float64) float64 {
	width := 0.0
	for _, text := range texts {
		width = max(width, textWidth(text))
	}
	return min(width, limit)
}
