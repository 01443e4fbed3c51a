package sarif

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// The part of SARIF 2.1.0 that bears on scoring. Types generated from the
// schema would refuse a whole log for one bent value, and cannot tell an
// absent index or list from a zero or empty one, which mean different things.
//
// Section numbers in this package are those of the OASIS specification, version 2.1.0.

type document struct {
	Version word
	Runs    optional[[]run]
}

type run struct {
	Tool struct {
		Driver     component
		Extensions list[component]
	}
	Taxonomies         list[component]
	Invocations        list[invocation]
	OriginalURIBaseIDs map[string]address
	Artifacts          []struct {
		Location address
		Roles    list[word]
	}
	ThreadFlowLocations lenient[[]step]
	// Results are decoded one by one, so that a malformed one costs only itself.
	Results                        []json.RawMessage
	ExternalPropertyFileReferences struct{ Results []json.RawMessage }
	Properties                     properties
}

type component struct {
	Name, GUID, Version, SemanticVersion word
	Rules, Notifications, Taxa           list[descriptor]
}

type descriptor struct {
	ID, GUID             word
	DefaultConfiguration lenient[struct{ Level word }]
	Relationships        list[struct {
		Target reference
		Kinds  list[string]
	}]
	Properties properties
}

type reference struct {
	ID, GUID      word
	Index         number
	ToolComponent *struct {
		Name, GUID word
		Index      number
	}
}

type result struct {
	RuleID, Kind, BaselineState word
	RuleIndex                   number
	Rule                        reference
	Taxa                        []reference
	Message                     message
	Locations                   []location
	CodeFlows                   json.RawMessage
	AnalysisTarget              artifactLocation
	Properties                  properties
}

type location struct {
	PhysicalLocation struct {
		ArtifactLocation artifactLocation
		Region           region
	}
}

type step struct {
	Index    number
	Location location
}

type region struct{ StartLine, EndLine, CharOffset, ByteOffset number }

type artifactLocation struct {
	URI, URIBaseID string
	Index          number
}

// An address is an artifactLocation, or its URI alone.
type address artifactLocation

func (a *address) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &a.URI)
	}
	return json.Unmarshal(data, (*artifactLocation)(a))
}

type invocation struct {
	ExecutionSuccessful, ExitCode, ExitSignalName, ExitSignalNumber word
	ProcessStartFailureMessage                                      message
	WorkingDirectory                                                address
	ToolExecutionNotifications, ToolConfigurationNotifications      list[notification]
	Properties                                                      properties
}

type notification struct {
	Level      word
	Message    message
	Descriptor lenient[reference]
	Locations  list[location]
	Exception  json.RawMessage
}

// A list may be written as its one element.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' && data[0] != 'n' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]T)(l))
}

// A lenient value is read as far as it has the right shape.
type lenient[T any] struct{ value T }

func (l *lenient[T]) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, &l.value)
	return nil
}

// properties is a property bag. Some tools write an empty one as a list.
type properties map[string]json.RawMessage

func (p *properties) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return nil
	}
	return json.Unmarshal(data, (*map[string]json.RawMessage)(p))
}

// An optional tells a key that is absent from one that is null.
type optional[T any] struct {
	value   T
	present bool
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.present = true
	return json.Unmarshal(data, &o.value)
}

// A word is a string, or a number or boolean taken as it is written.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	if strings.IndexByte(`"{[n`, data[0]) < 0 {
		*w = word(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(w))
}

func (w word) is(other string) bool { return strings.EqualFold(string(w), other) }

// A number is a line, offset or index, perhaps quoted. SARIF writes -1 for none.
type number struct {
	value int
	set   bool
}

func (n *number) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `" `)
	if text == "null" || text == "" {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
		return fmt.Errorf("%.40q is not a line, offset or index", data)
	}
	*n = number{max(int(value), 0), value >= 0}
	return nil
}

// at returns the element that an index names, or nil.
func at[T any](list []T, index number) *T {
	if !index.set || index.value >= len(list) {
		return nil
	}
	return &list[index.value]
}

// A message is SARIF's message object, a bare value, or a list of lines.
type message string

func (m *message) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		var lines []string
		err := json.Unmarshal(data, &lines)
		*m = message(strings.Join(lines, "\n"))
		return err
	}
	if data[0] != '{' {
		return json.Unmarshal(data, (*word)(m))
	}
	var object struct{ Text, Markdown, ID word }
	err := json.Unmarshal(data, &object)
	for _, text := range []word{object.ID, object.Markdown, object.Text} {
		if text != "" {
			*m = message(text)
		}
	}
	return err
}
