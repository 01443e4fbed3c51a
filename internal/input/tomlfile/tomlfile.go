// Package tomlfile reads the TOML files that people write by hand.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/assaybench/assay/internal/input/textfile"
)

const maxBytes = 1 << 20

// Read decodes a file of at most 1 MiB, and refuses a key that T lacks.
// Errors name the file and the line.
func Read[T any](path string) (T, error) {
	text, err := Load(path)
	if err != nil {
		return *new(T), err
	}
	return Decode[T](path, text)
}

// Load returns a file's text, for a caller that must [Peek] before it can [Decode].
func Load(path string) ([]byte, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, err
	}
	text = textfile.UnixLines(text)
	// A comment need not decode. A value may be a path or a name.
	var values map[string]any
	_ = toml.Unmarshal(text, &values) // Decode reports what does not parse.
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := textfile.CheckDecoded(strconv.Quote(key), fmt.Sprint(key, values[key])); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return text, nil
}

// Decode is like [Read] for text that has been loaded.
func Decode[T any](path string, text []byte) (T, error) {
	var value T
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&value)
	return value, locate(path, text, err)
}

// Peek is like [Decode], but passes over the keys that T lacks.
func Peek[T any](path string, text []byte) (T, error) {
	var value T
	err := toml.Unmarshal(text, &value)
	return value, locate(path, text, err)
}

func locate(path string, text []byte, err error) error {
	if err == nil {
		return nil
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		return fmt.Errorf("%s:%d: unknown key %q; check its spelling and the table it is under", path, line, strings.Join(first.Key(), "."))
	}
	problem := strings.TrimPrefix(err.Error(), "toml: ")
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := malformed.Position()
		return fmt.Errorf("%s:%d: %s", path, line, explain(problem, text, line, column))
	}
	return fmt.Errorf("%s: %s", path, problem)
}

var wrongType = regexp.MustCompile(`^cannot decode TOML (.+?) into (.*type )?(\S+)$`)

// explain puts the commonest slips in a writer's words, not the parser's.
func explain(problem string, text []byte, line, column int) string {
	if match := wrongType.FindStringSubmatch(problem); match != nil {
		needs := fmt.Sprintf("this key needs %s, not a TOML %s", describe(match[3]), match[1])
		if inOpenTable := match[2] == ""; inOpenTable {
			needs += "; check too that it is under the right table, and put a key with a dot in quotes"
		}
		return needs
	}
	lines := bytes.Split(text, []byte("\n"))
	if line < 1 || line > len(lines) || column < 1 || column > len(lines[line-1]) || !strings.Contains(problem, "character") {
		return problem
	}
	rest := lines[line-1][column-1:]
	switch first, _ := utf8.DecodeRune(rest); {
	case bytes.HasPrefix(rest, []byte("```")):
		return "remove the Markdown fence"
	case first >= utf8.RuneSelf && first != utf8.RuneError:
		return fmt.Sprintf("unexpected character %#U; use plain spaces and straight quotes", first)
	}
	return problem
}

func describe(goType string) string {
	switch goType = strings.TrimPrefix(goType, "*"); {
	case strings.HasPrefix(goType, "[]"):
		return "a list in square brackets"
	case strings.HasPrefix(goType, "int"), strings.HasPrefix(goType, "uint"):
		return "a whole number with no quotes"
	case goType == "bool":
		return "true or false with no quotes"
	case goType == "string":
		return "text in quotes"
	default:
		return "another kind of value"
	}
}
