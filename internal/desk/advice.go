package desk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/assaybench/assay"
	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
	"github.com/assaybench/assay/manifest"
	"github.com/assaybench/assay/store"
)

type opinion struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	place string
}

// ReadAdvice reads a model's opinions: a table, a JSON array or JSON lines, with an id and a text for each.
func ReadAdvice(path, model string, dossiers []assay.Dossier) ([]manifest.Advice, error) {
	text, err := textfile.Read(path, table.MaxBytes)
	if err != nil {
		return nil, err
	}
	read := tableOpinions
	if start := bytes.TrimSpace(text); len(start) > 0 && (start[0] == '[' || start[0] == '{') {
		read = jsonOpinions
	}
	opinions, err := read(path, text)
	if err != nil {
		return nil, err
	}
	if len(opinions) == 0 {
		return nil, fmt.Errorf("%s holds no advice; give an id and a text for each candidate", path)
	}
	advice := make([]manifest.Advice, len(opinions))
	for i, o := range opinions {
		if o.Text = strings.TrimSpace(o.Text); o.ID == "" || o.Text == "" {
			return nil, fmt.Errorf("%s: advice needs an id and a text", o.place)
		}
		d, err := Find(dossiers, table.Trim(o.ID))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.place, err)
		}
		advice[i] = manifest.Advice{Candidate: store.Ref[manifest.Candidate]{Digest: d.Digest}, Model: model, Text: o.Text}
	}
	return advice, nil
}

func tableOpinions(path string, text []byte) (opinions []opinion, err error) {
	rows, err := table.Parse(path, text,
		table.Column{Name: "id", Synonyms: []string{"candidate", "digest"}, Required: true},
		table.Column{Name: "text", Synonyms: []string{"advice"}, Required: true, Prose: true})
	for _, row := range rows {
		opinions = append(opinions, opinion{row.Get("id"), row.Get("text"), row.Place()})
	}
	return opinions, err
}

func jsonOpinions(path string, text []byte) (opinions []opinion, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		batch := make([]opinion, 1)
		if bytes.HasPrefix(bytes.TrimSpace(text[decoder.InputOffset():]), []byte("[")) {
			err = decoder.Decode(&batch)
		} else {
			err = decoder.Decode(&batch[0])
		}
		if errors.Is(err, io.EOF) {
			return opinions, nil
		}
		if err != nil {
			return nil, fmt.Errorf(`%s: %w; give JSON objects like {"id": "...", "text": "..."}`, path, err)
		}
		for _, o := range batch {
			o.place = fmt.Sprintf("%s: entry %d", path, len(opinions)+1)
			opinions = append(opinions, o)
		}
	}
}
