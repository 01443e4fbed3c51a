// Package mention finds whole repository names in paths, text, binaries and archives.
package mention

import (
	"bytes"
	"regexp"
)

// Found maps the label of each name that was found to its first line, or to 0 where there are no lines.
type Found map[string]int

func (f Found) add(label string, line int) {
	if known, ok := f[label]; !ok || line > 0 && (known == 0 || line < known) {
		f[label] = line
	}
}

// A Finder looks for a set of names. The zero value looks for none.
type Finder struct {
	names  []name
	window []byte
}

type name struct {
	label    string
	segments [][]byte
}

// Add looks for lower-case segments, in any case and joined in any usual way, and reports them as label.
func (f *Finder) Add(label string, segments []string) {
	n := name{label: label}
	for _, segment := range segments {
		if segment != "" {
			n.segments = append(n.segments, []byte(segment))
		}
	}
	if len(n.segments) > 0 {
		f.names = append(f.names, n)
	}
}

// InPath looks in a path, where a name may be followed by any file extension.
func (f *Finder) InPath(path string, found Found) {
	text := normalise([]byte(path))
	for _, n := range f.names {
		if n.index(text, 0, len(text), anyExtension) >= 0 {
			found.add(n.label, 0)
		}
	}
}

var (
	// Besides slashes, names are joined as mirrors, benchmarks and caches flatten them.
	joiner = regexp.MustCompile(`^(?:[/\\]+|\+|__|--)`)
	// "shop.js" is another repository, but "shop.git" and "shop.tar.gz" are this one.
	dataExtension = regexp.MustCompile(`^\.(?:git|wiki|bundle|zip|tar|tgz|patch|diff|sarif|jsonl?|ya?ml|[ct]sv|txt|md|log)\b`)
	anyExtension  = regexp.MustCompile(`^\.`)
	// Benchmarks name an instance "owner__name-1234".
	instanceNumber = regexp.MustCompile(`^-\d+\b`)
)

// index returns where the name first starts in text[from:to], or -1. The rest of text is context.
func (n name) index(text []byte, from, to int, extension *regexp.Regexp) int {
	for from < to {
		at := bytes.Index(text[from:], n.segments[0])
		if at < 0 || from+at >= to {
			return -1
		}
		from += at
		if startsName(text[:from]) && n.fills(text[from:], extension) {
			return from
		}
		from++
	}
	return -1
}

// fills reports whether text starts with the name and the name goes no further.
func (n name) fills(text []byte, extension *regexp.Regexp) bool {
	var joint []byte
	for i, segment := range n.segments {
		if i > 0 {
			if joint = joiner.Find(text); joint == nil {
				return false
			}
			text = text[len(joint):]
		}
		var ok bool
		if text, ok = bytes.CutPrefix(text, segment); !ok {
			return false
		}
	}
	flattened := isPunctuation(first(joint))
	after := bytes.TrimLeft(text[:min(len(text), margin)], "._-")
	return !isAlphanumeric(first(after)) || extension.Match(text) ||
		flattened && (bytes.HasPrefix(text, joint) || instanceNumber.Match(text))
}

// startsName reports whether a name can begin after before.
func startsName(before []byte) bool {
	before = before[max(0, len(before)-margin):]
	for _, ending := range []string{"__", "--", `\n`, `\r`, `\t`, `\0`} {
		if bytes.HasSuffix(before, []byte(ending)) {
			return true
		}
	}
	before = bytes.TrimRight(before, "._-")
	return len(before) == 0 || !isAlphanumeric(before[len(before)-1])
}

func first(text []byte) byte {
	if len(text) == 0 {
		return 0
	}
	return text[0]
}

func isAlphanumeric(b byte) bool { return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' }
func isPunctuation(b byte) bool  { return b == '.' || b == '_' || b == '-' }
