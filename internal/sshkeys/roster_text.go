package sshkeys

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// rosterLines is frozen: ledgers hold rosters that it accepted under rules 1, and must
// find the same signers in them for ever. A stored roster is a CBOR text string, so it is
// valid UTF-8, as UTF-16 also is when it has no byte order mark and spells ASCII.
func rosterLines(text string) ([]string, error) {
	errNotText := errors.New("this is not plain text; save it as UTF-8")
	if !utf8.ValidString(text) || strings.HasPrefix(text, "PK\x03\x04") || strings.HasPrefix(text, "%PDF-") || strings.HasPrefix(text, `{\rtf`) {
		return nil, errNotText
	}
	for high, order := range []unicode.Endianness{unicode.BigEndian, unicode.LittleEndian} {
		units, ascii := min(len(text), 512)/2, 0
		for i := range units {
			if text[2*i+high] == 0 && text[2*i+1-high] != 0 {
				ascii++
			}
		}
		if ascii*2 > units && len(text)%2 == 0 {
			text, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().String(text) // What does not decode is replaced.
			break
		}
	}
	if strings.Contains(text, "\x00") {
		return nil, errNotText
	}
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(text, "\ufeff")), "\n"), nil
}
