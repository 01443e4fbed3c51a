package advisory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/assaybench/assay/internal/input/textfile"
)

// parseJSON reads any number of JSON values, which covers JSON lines.
func parseJSON(name string, text []byte) (content, error) {
	var found collection
	decoder := json.NewDecoder(bytes.NewReader(text))
	line, counted := 1, 0
	for {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return found.result()
		} else if err != nil {
			return content{}, syntaxFault(name, text, int(decoder.InputOffset()), err)
		}
		start := int(decoder.InputOffset()) - len(value)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if err := found.add(fmt.Sprintf("%s:%d", name, line), value); err != nil {
			return content{}, err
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

// scalars are a list, or one value where a list could be.
type scalars []scalar

func (s *scalars) UnmarshalJSON(value []byte) error {
	if value[0] != '[' {
		value = fmt.Appendf(nil, "[%s]", value)
	}
	return json.Unmarshal(value, (*[]scalar)(s))
}
