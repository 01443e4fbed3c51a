package store

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// Where each sort of file lives.
const (
	configKey       = "config"
	packPrefix      = "packs/"
	namePrefix      = "names/"
	journalPrefix   = "journals/"
	inventoryPrefix = "inventories/"
	transientPrefix = "transient/"
)

func plainKeyByte(b byte) bool {
	return 'a' <= b && b <= 'z' || '0' <= b && b <= '9' || b == '-' || b == '_'
}

// checkKey enforces the rules that [Backend] states.
func checkKey(key string) error {
	if len(key) > maxKeySize {
		return fmt.Errorf("%w: the key %.60q is over %d bytes", ErrTooLarge, key, maxKeySize)
	}
	for element := range strings.SplitSeq(key, "/") {
		if len(element) > maxKeyElement {
			return fmt.Errorf("%w: the key element %.60q is over %d bytes", ErrTooLarge, element, maxKeyElement)
		}
		valid := element != "" && element[0] != '.'
		for _, b := range []byte(element) {
			valid = valid && (plainKeyByte(b) || b == '.' || b == '%' || b == '=')
		}
		if !valid {
			return fmt.Errorf("%q is not a valid key", key)
		}
	}
	return nil
}

func isStoreFile(file File) bool {
	return slices.Contains([]string{packSuffix, nameSuffix, entrySuffix, firstCopy, secondCopy}, path.Ext(file.Key))
}

// isLitter reports whether a file is one that a file manager or an editor leaves
// behind. No key of a store's looks like these.
func isLitter(file File) bool {
	for element := range strings.SplitSeq(file.Key, "/") {
		switch strings.ToLower(element) {
		case "thumbs.db", "desktop.ini", "icon\r", "@eadir":
			return true
		}
	}
	return strings.HasSuffix(file.Key, "~") || strings.HasSuffix(file.Key, "#") || strings.HasSuffix(file.Key, ":Zone.Identifier")
}

func checkCall(ctx context.Context, key string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return checkKey(key)
}

// escape spells a name so that it is safe on any file system, even one that
// folds case. Slashes stay, and a name's prefix gives its key's prefix.
func escape(name string) string {
	const digits = "0123456789abcdef"
	key := make([]byte, 0, len(name)+16)
	for _, b := range []byte(name) {
		if plainKeyByte(b) || b == '/' {
			key = append(key, b)
		} else {
			key = append(key, '%', digits[b>>4], digits[b&15])
		}
	}
	return string(key)
}

func unescape(key string) (name string, ok bool) {
	name, err := url.PathUnescape(key)
	return name, err == nil && escape(name) == key
}

// keyFor returns the key of a file that belongs to a name or a journal.
func keyFor(prefix, name, suffix string) (string, error) {
	if !utf8.ValidString(name) || strings.Contains("/"+name+"/", "//") {
		return "", fmt.Errorf("%.100q is not a valid name: want UTF-8 text with no empty part between slashes", name)
	}
	key := prefix + escape(name) + suffix
	return key, checkKey(key)
}

func compareFiles(a, b File) int { return strings.Compare(a.Key, b.Key) }

// clampRange returns how many bytes [Backend.Get] owes from a file of this size.
func clampRange(size, offset, length int64) (int64, error) {
	if offset < 0 {
		return 0, fmt.Errorf("the offset %d is negative", offset)
	}
	rest := max(size-offset, 0)
	if length < 0 {
		return rest, nil
	}
	return min(length, rest), nil
}
