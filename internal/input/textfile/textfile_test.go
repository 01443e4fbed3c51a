package textfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/input/textfile"
)

func TestDecode(t *testing.T) {
	for name, raw := range map[string]string{
		"UTF-8":         "café\r\n",
		"UTF-8, marked": "\ufeffcafé\r\n",
		"UTF-16LE":      "\xff\xfec\x00a\x00f\x00\xe9\x00\r\x00\n\x00",
		"UTF-16BE":      "\xfe\xff\x00c\x00a\x00f\x00\xe9\x00\r\x00\n",
	} {
		if got, err := textfile.Decode([]byte(raw)); err != nil || string(got) != "café\r\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for _, raw := range []string{"é caf\xe9", "\ufeffé caf\xe9"} {
		got, _ := textfile.Decode([]byte(raw))
		if kept, _ := textfile.Convert([]byte(raw)); string(got) != "é caf\uFFFD" || string(kept) != "é caf\xe9" || textfile.CheckDecoded("it", string(got)) == nil {
			t.Errorf("%q: decoded as %q, converted as %q", raw, got, kept)
		}
	}
}

func TestReadNamesTheFileAndTheCause(t *testing.T) {
	for raw, want := range map[string]string{
		"PK\x03\x04\x14\x00":            "workbook",
		"a\x00b\x00":                    "UTF-16 with no byte order mark",
		"\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32",
		"one\ntwo\x00 and so":           "line 2 holds a NUL",
		strings.Repeat("x", 21):         "the limit is 20 bytes",
	} {
		path := filepath.Join(t.TempDir(), "input")
		if err := os.WriteFile(path, []byte(raw), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := textfile.Read(path, 20); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want the path and %q", raw, err, want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadAllStopsAtTheLimit(t *testing.T) {
	if _, err := textfile.ReadAll(endless{}, 1000); !errors.Is(err, textfile.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
