// Package textfile reads files of a bounded size, and turns their bytes into text.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

// undecoded stands for bytes that are not UTF-8.
const undecoded = "\uFFFD"

// Decode is [Convert], with U+FFFD in place of bytes that are not UTF-8. They do no harm
// in a remark. Pass each path or name that is taken from the text to [CheckDecoded].
func Decode(raw []byte) ([]byte, error) {
	text, err := Convert(raw)
	return bytes.ToValidUTF8(text, []byte(undecoded)), err
}

// Convert removes a byte order mark, and converts to UTF-8 what it marks as UTF-16.
// Other bytes, and line ends, stay as they are. What is not text is an error.
func Convert(raw []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return nil, fmt.Errorf("line %d holds a NUL byte, as a workbook, a compressed file, UTF-32 and UTF-16 with no byte order mark do; "+
			"save it as plain text or CSV in UTF-8", Line(text, at))
	}
	return text, err
}

// CheckDecoded refuses a path or name in which [Decode] had to replace something.
// The error calls it what, since an address may hold credentials.
func CheckDecoded(what, name string) error {
	if strings.Contains(name, undecoded) {
		return fmt.Errorf(`%s has a character that is not UTF-8; save the file as UTF-8 (in a spreadsheet, "CSV UTF-8")`, what)
	}
	return nil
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
