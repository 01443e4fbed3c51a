// Package tomlfile reads the TOML files that people write by hand.
package tomlfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/assaybench/assay/internal/textfile"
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
	return textfile.UnixLines(text), err
}

// Decode is like [Read] for text that has been loaded.
func Decode[T any](path string, text []byte) (T, error) {
	var value T
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&value)
	return value, locate(path, err)
}

// Peek is like [Decode], but passes over the keys that T lacks.
func Peek[T any](path string, text []byte) (T, error) {
	var value T
	err := toml.Unmarshal(text, &value)
	return value, locate(path, err)
}

func locate(path string, err error) error {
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
		line, _ := malformed.Position()
		return fmt.Errorf("%s:%d: %s", path, line, problem)
	}
	return fmt.Errorf("%s: %s", path, problem)
}
