package web

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assaybench/assay/internal/desk/unsigned"
)

// The fields of a form that are not answers.
const (
	// basisField holds the [entry.basis] that the form was shown with.
	basisField = "basis"
	// retireField is consent to something that cannot be undone, and so is given afresh each time.
	retireField = "retire"
	adviceField = "advice"
)

// basis changes whenever the entry does, or what is signed for it.
func (e entry) basis() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(e.ID+e.signed+e.answers.Encode())))
}

func (q Queue) slotOf(e entry) unsigned.Slot { return q.box.Slot("answers " + e.name) }

func (q Queue) draftOf(e entry) (url.Values, error) {
	kept, err := q.box.Get(q.slotOf(e))
	if kept == "" {
		return nil, err
	}
	draft, err := url.ParseQuery(kept)
	if tidy(draft); essenceOf(draft) == essenceOf(e.answers) {
		return nil, err
	}
	return draft, err
}

func tidy(form url.Values) {
	for _, values := range form {
		for i, value := range values {
			values[i] = strings.ToValidUTF8(strings.TrimSpace(strings.ReplaceAll(value, "\r\n", "\n")), string(utf8.RuneError))
		}
	}
}

// essenceOf is the same for any two forms that give the same answers.
func essenceOf(form url.Values) string {
	essence := url.Values{}
	for field, values := range form {
		if field != basisField && field != retireField && field != adviceField {
			essence[field] = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
		}
	}
	return essence.Encode()
}

// keepSealed takes the answers that a page sends as they are typed. It does not wait for the store.
func (s *Server) keepSealed(w http.ResponseWriter, r *http.Request) {
	sealed, err := io.ReadAll(r.Body)
	if err == nil {
		err = s.queue.box.PutSealed(unsigned.Slot(r.PathValue("slot")), sealed)
	}
	if err != nil {
		fail(w, err)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
