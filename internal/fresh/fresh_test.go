package fresh_test

import (
	"testing"

	"github.com/assaybench/assay/internal/fresh"
	"github.com/assaybench/assay/scoring"
)

func TestACutKeepsEveryOtherByte(t *testing.T) {
	cut := []scoring.Lines{{Start: 1, End: 1}, {Start: 3, End: 4}}
	for name, tc := range map[string]struct{ head, want string }{
		"LF":               {"a\nb\nc\nd\ne\n", "b\ne\n"},
		"no last line end": {"a\nb\nc\nd", "b\n"},
		"mixed line ends":  {"a\rb\r\nc\n\r\ne\r", "b\r\ne\r"},
		"byte order mark":  {"\ufeffa\nb\nc\nd\n", "\ufeffb\n"},
		"Latin-1":          {"a\n\xe9\x85\nc\nd\n", "\xe9\x85\n"},
		// U+0A0D is spelt with the bytes of CR and LF.
		"UTF-16LE": {"\xff\xfea\x00\r\x00\n\x00\r\n\n\x00c\x00\n\x00d\x00", "\xff\xfe\r\n\n\x00"},
		"UTF-16BE": {"\xfe\xff\x00a\x00\r\x00\n\n\r\x00\n\x00c\x00\n\x00d", "\xfe\xff\n\r\x00\n"},
	} {
		if got, err := fresh.Base([]byte(tc.head), cut); err != nil || string(got) != tc.want {
			t.Errorf("%s: got %q and error %v, want %q", name, got, err, tc.want)
		}
	}
}

func TestACutThatDoesNotFitIsRefused(t *testing.T) {
	for _, cut := range [][]scoring.Lines{{{Start: 0, End: 1}}, {{Start: 2, End: 3}}, {{Start: 2, End: 1}}, {{Start: 2, End: 2}, {Start: 1, End: 1}}} {
		if got, err := fresh.Base([]byte("a\nb\n"), cut); err == nil {
			t.Errorf("%v gave %q", cut, got)
		}
	}
}
