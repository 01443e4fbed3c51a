package report

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/assaybench/assay/internal/plain"
)

var (
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$!]|^[-+=]")
	// opensList matches what would make a line an item of a numbered list.
	opensList = regexp.MustCompile(`^(\d+)([.)])( |$)`)
	// Forges make links of addresses, mentions and references even when they
	// are escaped. They leave code spans alone.
	linkable = regexp.MustCompile(`(?i)\S*(?:@|://|www\.|#\d|mailto:|xmpp:)\S*`)
	// These two need no escape, and the source reads better without.
	inWord   = regexp.MustCompile(`([[:alnum:]])\\_([[:alnum:]])`)
	interval = regexp.MustCompile(`\\\[([\d.]+%, [\d.]+%)\\\]( |$)`)
)

// markdownText escapes s so that it reads as itself.
func markdownText(s string) string {
	s = strings.TrimSpace(plain.Text(s))
	var out strings.Builder
	escape := func(part string) {
		part = markup.ReplaceAllString(part, `\$0`)
		out.WriteString(interval.ReplaceAllString(inWord.ReplaceAllString(part, "${1}_$2"), "[$1]$2"))
	}
	done := 0
	for _, at := range linkable.FindAllStringIndex(s, -1) {
		escape(s[done:at[0]])
		out.WriteString(codeSpan(s[at[0]:at[1]]))
		done = at[1]
	}
	escape(s[done:])
	return opensList.ReplaceAllString(out.String(), `$1\$2$3`)
}

// codeSpan spells out the two characters that could end a span or a table cell.
func codeSpan(s string) string {
	if s = strings.TrimSpace(plain.Text(s)); s == "" {
		return ""
	}
	return "`" + strings.NewReplacer("`", `\x60`, "|", `\x7c`).Replace(s) + "`"
}

func markdownCell(c cell) string {
	first := markdownText(cmp.Or(c.Short, c.Text))
	switch c.Style {
	case code:
		first = codeSpan(c.Text)
	case badge:
		first = "**" + first + "**"
	}
	for _, note := range c.Notes {
		first += "<br>" + markdownText(note)
	}
	return first
}

func writeMarkdown(w *bytes.Buffer, p page) {
	fmt.Fprintf(w, "# %s\n\n%s\n", markdownText(p.Title), markdownText(p.Subtitle))
	markdownBlocks(w, 3, p.Lead)
	for _, s := range p.Sections {
		fmt.Fprintf(w, "\n## %s\n", s.Title)
		markdownBlocks(w, 3, s.Blocks)
	}
}

func markdownBlocks(w *bytes.Buffer, level int, blocks []block) {
	for _, b := range blocks {
		switch b := b.(type) {
		case heading:
			fmt.Fprintf(w, "\n%s %s\n", strings.Repeat("#", level), markdownText(string(b)))
		case paragraph:
			fmt.Fprintf(w, "\n%s\n", markdownText(string(b)))
		case shorthand:
			fmt.Fprintf(w, "\n%s\n", markdownText(string(b)))
		case answer:
			fmt.Fprintf(w, "\n**%s** %s\n", markdownText(b.Headline), markdownText(b.Detail))
		case casebook:
			markdownBlocks(w, level, b.listed())
		case command:
			fmt.Fprintf(w, "\n```sh\n%s\n```\n", plain.Text(string(b)))
		case notice:
			fmt.Fprintf(w, "\n> **%s:** %s\n", markdownText(strings.ToUpper(b.Label)), markdownText(b.Text))
		case bullets:
			fmt.Fprintf(w, "\n- %s\n", joinEach(b, "\n- ", markdownText))
		case facts:
			w.WriteString("\n")
			for _, f := range b {
				fmt.Fprintf(w, "- **%s:** %s\n", markdownText(f.Name), markdownCell(f.Value))
			}
		case table:
			markdownTable(w, b.withoutGraphics())
		case fold:
			markdownBlocks(w, level+1, append([]block{heading(b.Title)}, b.Blocks...))
		case card:
			markdownBlocks(w, level, append([]block{b.heading()}, b.Blocks...))
		}
	}
}

func markdownTable(w *bytes.Buffer, t table) {
	fmt.Fprintf(w, "\n| %s |\n", joinEach(t.Columns, " | ", func(c column) string {
		if c.Note != "" {
			return markdownCell(text(c.Title, c.Note))
		}
		return markdownText(c.Title)
	}))
	fmt.Fprintf(w, "|%s|\n", joinEach(t.Columns, "|", func(c column) string {
		if c.Holds == numbers {
			return "--:"
		}
		return "---"
	}))
	for _, r := range t.Rows {
		if r.Group {
			title := r.Cells[0]
			title.Style = badge
			fmt.Fprintf(w, "| %s |%s\n", markdownCell(title), strings.Repeat(" |", len(t.Columns)-1))
		} else {
			fmt.Fprintf(w, "| %s |\n", joinEach(r.Cells, " | ", markdownCell))
		}
	}
}
