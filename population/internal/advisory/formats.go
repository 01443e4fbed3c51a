package advisory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxWrapping is how deep records may lie in lists and replies. osv-scanner's lie at 6.
const maxWrapping = 10

// A foreignError says that a value is in no format that is read here.
type foreignError struct{ place, cause string }

func (e *foreignError) Error() string { return e.place + ": " + e.cause }

const notOSV = `this is not an OSV record, which has an "id" and fields such as "modified" and "affected"`

// An object is a JSON object by its keys, in lower case.
type object map[string]json.RawMessage

func (o object) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o[key] != nil && string(o[key]) != "null" })
}

// A reader makes a statement of one JSON value.
type reader func(value []byte) (statement, error)

// readerOf decodes the record of a format before it reads it.
func readerOf[Record any](format string, read func(Record) (statement, error)) reader {
	return func(value []byte) (statement, error) {
		var record Record
		err := json.Unmarshal(value, &record)
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s does not allow a JSON %s at %q", format, mismatch.Value, mismatch.Field)
		}
		if err != nil {
			return statement{}, err
		}
		return read(record)
	}
}

// reader tells an object's format by its keys. It is nil for any other.
func (o object) reader() reader {
	switch {
	case o.hasAny("prepatch", "postpatch"):
		return readerOf(openSSFSource, readOpenSSF)
	case o.hasAny("correct_cwe") && o.hasAny("advisory"):
		return readerOf(vulcanSource, vulcanReview.statement)
	case o.hasAny("id") && o.hasAny("modules") && !o.hasAny("excluded"):
		return readerOf(vulndbSource, vulndbReport.statement)
	case o.lookalike() == "" && o.isOSV():
		return readerOf("OSV", record.statement)
	}
	return nil
}

// lookalike names a format that shares keys with OSV, and would be half read as OSV.
func (o object) lookalike() string {
	switch {
	case o.hasAny("affected") && o.hasAny("schema_version", "modified"):
		return ""
	case o.hasAny("vulnstatus", "sourceidentifier", "weaknesses", "cve_items", "cve_data_meta", "totalresults"),
		o.hasAny("cve") && o["cve"][0] == '{':
		return "NVD's"
	case o.hasAny("cvemetadata", "containers"):
		return "the CVE List's"
	case o.hasAny("ghsa_id", "ghsaid"):
		return "GitHub's API's"
	}
	return ""
}

var osvKeys = []string{
	"id", "published", "withdrawn", "aliases", "upstream", "related", "summary", "details", "severity", "references", "credits",
}

func (o object) isOSV() bool {
	if o.hasAny("affected", "database_specific") || o.hasAny("id") && o.hasAny("modified", "schema_version") {
		return true
	}
	// A record typed by hand may lack those, but has no key of another format's.
	for key := range o {
		if !slices.Contains(osvKeys, key) {
			return false
		}
	}
	return o.hasAny("id") && len(o) > 1
}

// A collection gathers the records of one file.
type collection struct {
	content
	foreign *foreignError // the first value that is in no known format
}

// result gives a foreignError only if the whole file is something else.
func (c *collection) result() (content, error) {
	switch {
	case c.foreign == nil:
		return c.content, nil
	case len(c.statements) == 0:
		return content{}, c.foreign
	}
	return content{}, fmt.Errorf("%s; remove it", c.foreign.Error())
}

// add reads a record, a list, or a reply in which the OSV API or osv-scanner returns some.
func (c *collection) add(place string, value []byte) error {
	return c.addWithin(place, value, 0, true)
}

// addWithin is told whether the value stands where a reply can, which may then be empty.
func (c *collection) addWithin(place string, value []byte, depth int, mayBeReply bool) error {
	var list []json.RawMessage
	if value[0] == '[' && depth < maxWrapping && json.Unmarshal(value, &list) == nil {
		return c.addList(place, list, depth, mayBeReply && depth > 0)
	}
	var raw, keys object = nil, object{}
	isObject := value[0] == '{' && json.Unmarshal(value, &raw) == nil
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		keys[strings.ToLower(key)] = raw[key]
	}
	switch read, format := keys.reader(), keys.lookalike(); {
	case read != nil:
		s, err := read(value)
		if err != nil {
			return fmt.Errorf("%s: %w", place, err)
		}
		s.place = place
		c.statements = append(c.statements, s)
	case format != "":
		c.foreign = cmp.Or(c.foreign, &foreignError{place, "this is in " + format + " format, not OSV; " +
			"get the record from osv.dev, or write its id, commit and CWE in a table"})
	case keys.hasAny("vulns", "next_page_token") || isObject && len(keys) == 0 && mayBeReply:
		c.replied = true
		c.unfinished = len(keys["next_page_token"]) > len(`""`) && keys.hasAny("next_page_token") || c.unfinished && depth > 0
		return c.addWrapped(place, keys, depth)
	case keys.hasAny("vulnerabilities", "results", "packages"):
		return c.addWrapped(place, keys, depth)
	case !mayBeReply || depth == 0: // A scanned package with no vulnerability has no list of them.
		c.foreign = cmp.Or(c.foreign, &foreignError{place, notOSV})
	}
	return nil
}

func (c *collection) addWrapped(place string, wrapper object, depth int) error {
	for _, key := range []string{"vulns", "vulnerabilities", "results", "packages"} {
		if !wrapper.hasAny(key) {
			continue
		}
		if wrapper[key][0] != '[' {
			c.foreign = cmp.Or(c.foreign, &foreignError{place, notOSV})
		} else if err := c.addWithin(place, wrapper[key], depth+1, key == "results" || key == "packages"); err != nil {
			return err
		}
	}
	return nil
}

func (c *collection) addList(place string, list []json.RawMessage, depth int, mayBeReplies bool) error {
	for i, value := range list {
		place := place
		if len(list) > 1 {
			place = fmt.Sprintf("%s, entry %d", place, i+1)
		}
		if err := c.addWithin(place, value, depth+1, mayBeReplies); err != nil {
			return err
		}
	}
	return nil
}
