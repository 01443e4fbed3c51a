// Package textfile reads text as editors, shells and spreadsheets really save it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ErrTooLarge is wrapped by the error for input past its limit.
var ErrTooLarge = errors.New("too large")

// Read returns the text of a file of at most limit bytes, as [Decode] gives it.
// Every error names the file.
func Read(path string, limit int64) ([]byte, error) {
	raw, err := ReadRaw(path, limit)
	if err != nil {
		return nil, err
	}
	text, err := Decode(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// ReadRaw returns the bytes of a file or pipe of at most limit bytes.
func ReadRaw(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s is a directory; name a file", path)
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("%s: %w", path, tooLarge(limit))
	}
	raw, err := ReadAll(file, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return raw, nil
}

// ReadAll reads r to its end, and gives up as soon as it has seen more than limit bytes.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(raw)) > limit {
		return nil, tooLarge(limit)
	}
	return raw, nil
}

func tooLarge(limit int64) error {
	if limit >= 1<<20 {
		return fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, limit>>20)
	}
	return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}

// Decode converts UTF-8, UTF-16, UTF-32 or Windows-1252 to valid UTF-8 with no
// byte order mark. Line ends stay as they are. What is not text is an error.
// The result may share memory with raw.
func Decode(raw []byte) ([]byte, error) {
	for _, format := range binaryFormats {
		if bytes.HasPrefix(raw, []byte(format.magic)) {
			return nil, errors.New(format.advice)
		}
	}
	text := raw
	if wide, unit := wideEncoding(raw); wide != nil {
		if len(raw)%unit != 0 {
			return nil, fmt.Errorf("the UTF-%d text is cut short; save it again as UTF-8", unit*8)
		}
		var err error
		if text, err = wide.NewDecoder().Bytes(raw); err != nil {
			return nil, fmt.Errorf("decoding UTF-%d: %w", unit*8, err)
		}
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return nil, fmt.Errorf("line %d holds a NUL byte, so this is not text; save it as UTF-8", Line(text, at))
	}
	if !utf8.Valid(text) {
		text = fromWindows1252(text)
	}
	return bytes.TrimLeft(text, "\ufeff"), nil
}

// Line returns the number, from 1, of the line that holds a byte offset.
func Line(text []byte, offset int) int {
	return 1 + bytes.Count(text[:max(0, min(offset, len(text)))], []byte("\n"))
}

// UnixLines returns text with every CRLF and lone CR replaced by LF.
func UnixLines(text []byte) []byte {
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

var binaryFormats = []struct{ magic, advice string }{
	{"PK\x03\x04", "this is a zip archive or a spreadsheet workbook, not text; unpack it or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "this is an Office document, not text; save it as CSV or plain text"},
	{"\x1f\x8b", "this is compressed with gzip; decompress it first"},
	{"\x28\xb5\x2f\xfd", "this is compressed with zstd; decompress it first"},
	{"%PDF-", "this is a PDF document, not text"},
	{`{\rtf`, "this is rich text; save it as plain text"},
}

// wideEncoding recognises UTF-16 and UTF-32, and returns the size of a code unit.
func wideEncoding(raw []byte) (encoding.Encoding, int) {
	starts := func(mark string) bool { return bytes.HasPrefix(raw, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), 4
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), 4
	case starts("\xff\xfe"), highBytesAreZero(raw, 1):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2
	case starts("\xfe\xff"), highBytesAreZero(raw, 0):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2
	}
	return nil, 1
}

// highBytesAreZero spots UTF-16 without a mark, which is mostly ASCII in any format read here.
func highBytesAreZero(raw []byte, high int) bool {
	units, ascii := min(len(raw), 512)/2, 0
	for i := range units {
		if raw[2*i+high] == 0 && raw[2*i+1-high] != 0 {
			ascii++
		}
	}
	return ascii*2 > units
}

// fromWindows1252 converts only the bytes that are not UTF-8, so that one
// stray byte does not garble the rest of a file.
func fromWindows1252(raw []byte) []byte {
	text := make([]byte, 0, len(raw)+len(raw)/8)
	for len(raw) > 0 {
		r, size := utf8.DecodeRune(raw)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(raw[0])
		}
		text, raw = utf8.AppendRune(text, r), raw[size:]
	}
	return text
}
