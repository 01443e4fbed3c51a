package report

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/assaybench/assay/internal/plain"
)

var (
	//go:embed html/*.tmpl
	templates embed.FS
	//go:embed html/page.css
	pageStyle string
	//go:embed html/plots.css
	plotsStyle string
	//go:embed html/cases.css
	casesStyle string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.tmpl").Funcs(template.FuncMap{
		// Escaping for HTML would let through what reorders or hides text.
		"plain": func(text any) string { return plain.Text(fmt.Sprint(text)) },
	}).ParseFS(templates, "html/*.tmpl"))
})

// writeHTML writes one file that needs no script, and whose policy lets it
// load nothing and use only its own style sheet.
func (r Report) writeHTML(w io.Writer) error {
	style := pageStyle + plotsStyle
	if r.private != nil {
		style += casesStyle + filterStyle(len(r.summary.Arms))
	}
	sum := sha256.Sum256([]byte(style))
	return pageTemplate().Execute(w, struct {
		page
		Policy string
		Style  template.CSS
	}{
		r.page(),
		"default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
		template.CSS(style),
	})
}

// filterStyle has a rule for each choice, which hides the shelves and cases after it that lack its class.
func filterStyle(arms int) string {
	var rules strings.Builder
	for arm := range arms {
		for _, o := range caseOutcomes {
			fmt.Fprintf(&rules, ".%[1]s:target ~ :is(.shelf, .case):not(.%[1]s), .%[1]s:target ~ .shelf .case:not(.%[1]s) { display: none; }\n", choiceClass(arm, o.outcome))
		}
	}
	return rules.String()
}
