package advisory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/assaybench/assay/internal/input/textfile"
)

var errNotOSV = errors.New(`this is not an OSV record, which has an "id" and fields such as "modified" and "affected"`)

// A document is an OSV record, or a wrapper in which the OSV API or osv-scanner returns some.
type document struct {
	record
	Vulns           []document `json:"vulns"`
	Vulnerabilities []document `json:"vulnerabilities"`
	Results         []document `json:"results"`
	Packages        []document `json:"packages"`
}

// parseJSON reads any number of JSON values, which covers JSON lines.
func parseJSON(name string, text []byte) ([]statement, error) {
	var found collection
	decoder := json.NewDecoder(bytes.NewReader(text))
	line, counted := 1, 0
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return found.result()
		} else if err != nil {
			return nil, syntaxFault(name, text, int(decoder.InputOffset()), err)
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if err := found.add(fmt.Sprintf("%s:%d", name, line), value); err != nil {
			return nil, err
		}
	}
}

func syntaxFault(name string, text []byte, valueStart int, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s:%d: the JSON is cut short; fetch or save it again", name, textfile.Line(text, len(text)-1))
	}
	// A decoder's own offset leaves out the space between values.
	at := valueStart
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text[valueStart:], new(json.RawMessage))); ok {
		at += int(syntax.Offset) - 1
	}
	return fmt.Errorf("%s:%d: not valid JSON: %w%s", name, textfile.Line(text, at), err, pasteHint(text))
}

// pasteHint names what copying from a web page or a chat leaves behind, which a parser's message does not.
func pasteHint(text []byte) string {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return "; remove the Markdown fence around it"
	}
	if at := bytes.Index(text, []byte(":\u00a0")); at >= 0 {
		return fmt.Sprintf("; line %d has a no-break space after a colon, so retype that", textfile.Line(text, at))
	}
	return ""
}

// A collection gathers the records of one file.
type collection struct {
	statements []statement
	foreign    string // the place of the first value that is not OSV
}

// result wraps errNotOSV only if the whole file is something else.
func (c *collection) result() ([]statement, error) {
	switch {
	case c.foreign == "":
		return c.statements, nil
	case len(c.statements) == 0:
		return nil, fmt.Errorf("%s: %w", c.foreign, errNotOSV)
	}
	return nil, fmt.Errorf("%s: %s; remove it", c.foreign, errNotOSV.Error())
}

func (c *collection) add(place string, value []byte) error {
	documents := make([]document, 1)
	var err error
	if value[0] == '[' {
		err = json.Unmarshal(value, &documents)
	} else {
		err = json.Unmarshal(value, &documents[0])
	}
	// After a mismatch, Unmarshal has still filled in the other fields.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Field != "" && slices.ContainsFunc(documents, document.holdsOSV) {
		return fmt.Errorf("%s: OSV does not allow a JSON %s at %q", place, mismatch.Value, fieldPath(mismatch.Field))
	}
	return c.addDocuments(place, documents, false)
}

func (c *collection) addDocuments(place string, documents []document, mayBeEmpty bool) error {
	for i, d := range documents {
		place := place
		if len(documents) > 1 {
			place = fmt.Sprintf("%s, entry %d", place, i+1)
		}
		switch {
		case d.isOSV():
			statement, err := d.statement(place)
			if err != nil {
				return err
			}
			c.statements = append(c.statements, statement)
		case d.Vulns != nil || d.Vulnerabilities != nil || d.Results != nil || d.Packages != nil:
			if err := c.addWrapped(place, d); err != nil {
				return err
			}
		case c.foreign == "" && !mayBeEmpty:
			c.foreign = place
		}
	}
	return nil
}

func (c *collection) addWrapped(place string, d document) error {
	if err := c.addDocuments(place, slices.Concat(d.Vulns, d.Vulnerabilities), false); err != nil {
		return err
	}
	// A query or package with no vulnerability has no list of them.
	return c.addDocuments(place, slices.Concat(d.Results, d.Packages), true)
}

func (d document) holdsOSV() bool {
	return d.isOSV() || slices.ContainsFunc(slices.Concat(d.Vulns, d.Vulnerabilities, d.Results, d.Packages), document.holdsOSV)
}

// fieldPath drops the name of the embedded struct, which the user never wrote.
func fieldPath(field string) []byte { return bytes.ReplaceAll([]byte(field), []byte("record."), nil) }

// A scalar is the text of a JSON string, number or boolean.
type scalar string

func (s *scalar) UnmarshalJSON(value []byte) error {
	switch value[0] {
	case '"', 'n':
		return json.Unmarshal(value, (*string)(s))
	default:
		*s = scalar(value)
		return nil
	}
}
