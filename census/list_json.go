package census

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/assaybench/assay/internal/input/table"
	"github.com/assaybench/assay/internal/input/textfile"
)

var startsLikeJSON = regexp.MustCompile(`^\s*(\{|\[\s*["{\]])`)

func isJSON(path string, text []byte) bool {
	return strings.EqualFold(filepath.Ext(path), ".json") || startsLikeJSON.Match(text)
}

// jsonItems returns the elements of a JSON array, or of the arrays that an object holds
// under some keys. Any other array is refused, since skipping it could lose a repository.
func jsonItems(path string, text []byte, keys ...string) ([]json.RawMessage, error) {
	var whole json.RawMessage
	if err := json.Unmarshal(text, &whole); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = textfile.Line(text, int(syntax.Offset)-1)
		}
		return nil, fmt.Errorf("%s:%d: not valid JSON: %w", path, line, err)
	}
	var items []json.RawMessage
	if json.Unmarshal(whole, &items) == nil {
		return items, nil
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(whole, &object) != nil {
		return nil, fmt.Errorf("%s: the JSON is neither an array nor an object", path)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var more []json.RawMessage
		known := slices.Contains(keys, strings.ToLower(key))
		if isArray := json.Unmarshal(object[key], &more) == nil; known && isArray {
			items = append(items, more...)
		} else if known || bytes.ContainsAny(object[key][:1], "[{") {
			return nil, fmt.Errorf("%s: cannot read the key %.60q; give an array under one of %q", path, key, keys)
		}
	}
	return items, nil
}

func (l *lister) addJSON(path string, text []byte) error {
	values, err := jsonItems(path, text, "repositories", "repos", "entries", "relations")
	if err != nil {
		return err
	}
	for i, value := range values {
		fields, err := jsonItem(value)
		if err == nil {
			err = l.add(fields)
		}
		if err != nil {
			return fmt.Errorf("%s: entry %d: %w", path, i+1, err)
		}
	}
	return nil
}

func jsonItem(value json.RawMessage) (item, error) {
	var address string
	if json.Unmarshal(value, &address) == nil {
		return item{"repository": address}, nil
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) != nil {
		return nil, errors.New("it is neither an address nor an object")
	}
	keys := slices.Sorted(maps.Keys(object))
	fields := item{}
	for column, at := range table.Match(keys, listColumns...) {
		var one string
		var several []string
		switch field := object[keys[at]]; {
		case json.Unmarshal(field, &one) == nil:
			fields[column] = one
		case column != "repository" && json.Unmarshal(field, &several) == nil:
			fields[column] = strings.Join(several, " ")
		default:
			return nil, errors.New("its repositories, use, note and roots must be strings")
		}
	}
	return fields, nil
}
