package plain_test

import (
	"testing"

	"github.com/assaybench/assay/internal/plain"
)

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct {
		safe     func(string) string
		in, want string
	}{
		{plain.Text, "naïve 日本 a\\b", "naïve 日本 a\\b"},
		{plain.Text, "\x1b[2J\r\n\t", `\x1b[2J\r\n\t`},
		{plain.Text, "a\u202eb\u009bc\xff", `a\u202eb\u009bc\xff`},
		{plain.Lines, "a\tb\r\nc\rd\a", "a\tb\nc\\rd\\a"},
		{plain.Cell, "=1+1", "'=1+1"},
		{plain.Cell, " @SUM(A1)", "' @SUM(A1)"},
		{plain.Cell, "\t=1", `\t=1`},
		{plain.Cell, "a=b", "a=b"},
		{plain.Cell, "", ""},
	} {
		if got := c.safe(c.in); got != c.want {
			t.Errorf("%q: got %q, want %q", c.in, got, c.want)
		}
	}
}
