package sshkeys_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/assaybench/assay/internal/sshkeys"
)

func TestStoredRostersReadAsUnderRules1(t *testing.T) {
	_, key := signerOf(t, 1)
	key = " " + strings.TrimSpace(key)
	wide := strings.Join(strings.Split("one"+key, ""), "\x00")
	for text, want := range map[string][]string{
		"\ufeff\ufeffone" + key + "\r#\r\ntwo" + key: {"one", "two"},
		"caf\uFFFD" + key:       {"caf\uFFFD"},
		wide + "\x00":           {"one"},
		"\x00" + wide:           {"one"},
		"é\x00" + wide:          {"\uc3a9one"},
		wide:                    nil,
		"one" + key + "\n#\x00": nil,
		"%PDF-" + key:           nil,
		`{\rtf` + key:           nil,
		"PK\x03\x04" + key:      nil,
	} {
		roster, err := sshkeys.ParseRoster("roster", []byte(text))
		if got := roster.Principals(); !slices.Equal(got, want) {
			t.Errorf("%.20q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
