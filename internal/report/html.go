package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"

	"github.com/assaybench/assay/internal/plain"
)

var (
	//go:embed page.html.tmpl
	pageSource string
	//go:embed page.css
	pageStyle string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		// Escaping for HTML would let through what reorders or hides text.
		"plain": func(text any) string { return plain.Text(fmt.Sprint(text)) },
	}).Parse(pageSource))
})

// writeHTML writes one file that needs no script, and whose policy lets it
// load nothing and use only its own style sheet.
func writeHTML(w io.Writer, p page) error {
	sum := sha256.Sum256([]byte(pageStyle))
	return pageTemplate().Execute(w, struct {
		page
		Policy string
		Style  template.CSS
	}{
		p,
		"default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'",
		template.CSS(pageStyle),
	})
}
