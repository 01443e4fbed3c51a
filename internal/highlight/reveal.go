package highlight

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Piece is text of one style. Pages are built from pieces and never from markup, so a template escapes everything.
// Class is empty, or holds some of keyword, comment, number, string, name, differs and unseen.
type Piece struct{ Class, Text string }

// unseen is the class of a character that would be invisible, or would reorder its neighbours.
const unseen = "unseen"

// Reveal returns prose with each invisible or direction-changing character replaced by its number.
func Reveal(text string) []Piece {
	return appendRevealed(nil, "", strings.ReplaceAll(text, "\r\n", "\n"))
}

func appendRevealed(pieces []Piece, class, text string) []Piece {
	start := 0
	flush := func(end int) {
		if end > start {
			pieces = append(pieces, Piece{class, text[start:end]})
		}
	}
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if name := nameIfUnseen(r, text[at:at+size]); name != "" {
			flush(at)
			pieces, start = append(pieces, Piece{unseen, name}), at+size
		}
		at += size
	}
	flush(len(text))
	return pieces
}

func nameIfUnseen(r rune, encoded string) string {
	switch {
	case r == ' ' || r == '\t' || r == '\n':
		return ""
	case r == utf8.RuneError && len(encoded) == 1:
		return fmt.Sprintf("0x%02X", encoded[0])
	case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Z, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return fmt.Sprintf("%U", r)
	}
	return ""
}
