package mention

import (
	"bytes"
	"errors"
	"io"
	"strconv"
)

const (
	windowSize = 1 << 20
	// overlap is carried into the next window. It holds the longest name in its longest spelling.
	overlap = 64 << 10
	// margin is how far around a name its boundaries are looked for.
	margin = 32
)

// inStream scans content of any size, a window at a time. Unless numbered, every line is 0.
func (f *Finder) inStream(content io.Reader, numbered bool, found Found) error {
	if f.window == nil {
		f.window = make([]byte, windowSize)
	}
	kept, linesBefore := 0, 0
	for {
		n, err := fill(content, f.window[kept:])
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return err
		}
		window := f.window[:kept+n]
		for _, view := range views(window) {
			f.inView(normalise(view), kept == 0, last, func(label string, line int) {
				if numbered {
					found.add(label, linesBefore+line)
				} else {
					found.add(label, 0)
				}
			})
		}
		if last {
			return nil
		}
		linesBefore += bytes.Count(window[:len(window)-overlap], []byte("\n"))
		kept = copy(f.window, window[len(window)-overlap:])
	}
}

// fill is io.ReadFull, except that it never passes off the end as the io.ErrUnexpectedEOF of a cut archive.
func fill(r io.Reader, buffer []byte) (n int, err error) {
	for n < len(buffer) && err == nil {
		var more int
		more, err = r.Read(buffer[n:])
		n += more
	}
	return n, err
}

// inView leaves a name near a cut edge to the window that sees all around it.
func (f *Finder) inView(text []byte, first, last bool, report func(label string, line int)) {
	from, to := 0, len(text)
	if !first {
		from = margin
	}
	for _, n := range f.names {
		if !last {
			to = len(text) - n.reach()
		}
		if at := n.index(text, from, to, dataExtension); at >= 0 {
			report(n.label, 1+bytes.Count(text[:at], []byte("\n")))
		}
	}
}

// reach is how much text from its start decides whether a name matches.
func (n name) reach() int {
	total := margin
	for _, segment := range n.segments {
		total += len(segment) + margin
	}
	return total
}

// views returns the window as it is and, if it may hold wide characters, as UTF-16 and UTF-32
// of both byte orders. UTF-16 within a binary file may start at an odd offset.
func views(window []byte) [][]byte {
	all := [][]byte{window}
	if bytes.IndexByte(window, 0) < 0 {
		return all
	}
	return append(all,
		narrow(window, 2, 0), narrow(window, 2, 1), narrow(window[1:], 2, 0), narrow(window[1:], 2, 1),
		narrow(window, 4, 0), narrow(window, 4, 3))
}

// narrow keeps the low byte of each unit whose other bytes are zero, and turns any other unit into a NUL.
func narrow(data []byte, width, low int) []byte {
	out := make([]byte, len(data)/width)
	for i := range out {
		unit := data[i*width : (i+1)*width]
		out[i] = unit[low]
		for j, b := range unit {
			if j != low && b != 0 {
				out[i] = 0
			}
		}
	}
	return out
}

// normalise lowers ASCII letters, and undoes the escapes of URLs, string literals and HTML.
func normalise(data []byte) []byte {
	out := make([]byte, 0, len(data))
	for len(data) > 0 {
		b, size := data[0], 1
		if b == '%' || b == '\\' || b == '&' {
			b, size = unescape(data)
		}
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		out, data = append(out, b), data[size:]
	}
	return out
}

var escapes = []struct {
	prefix, suffix string
	digits, base   int
}{
	{"%25", "", 2, 16}, {"%", "", 2, 16}, {`\u00`, "", 2, 16}, {`\x`, "", 2, 16},
	{"&#x", ";", 2, 16}, {"&#", ";", 2, 10}, {"&#", ";", 3, 10},
}

func unescape(data []byte) (b byte, size int) {
	// A regular expression escapes the dots and dashes of a name.
	if len(data) > 1 && data[0] == '\\' && isPunctuation(data[1]) {
		return data[1], 2
	}
	for _, escape := range escapes {
		rest, ok := bytes.CutPrefix(data, []byte(escape.prefix))
		if !ok || len(rest) < escape.digits || !bytes.HasPrefix(rest[escape.digits:], []byte(escape.suffix)) {
			continue
		}
		// Beyond ASCII it is more likely a coincidence, as in "100%acme/shop".
		if value, err := strconv.ParseUint(string(rest[:escape.digits]), escape.base, 7); err == nil {
			return max(byte(value), ' '), len(escape.prefix) + escape.digits + len(escape.suffix) // An escaped newline starts no line.
		}
	}
	return data[0], 1
}
