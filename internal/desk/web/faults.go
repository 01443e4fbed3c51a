package web

import (
	"errors"
	"strings"
)

// A fault is one reason why a form was not signed. Field is the id of the part to mend, if there is one.
type fault struct{ Field, Text string }

// faults are all that is wrong with a form, so that it can be mended in one go.
type faults []fault

func (f faults) Error() string {
	texts := make([]string, len(f))
	for i, one := range f {
		texts[i] = one.Text
	}
	return strings.Join(texts, " ")
}

func (f *faults) addIf(wrong bool, field, text string) {
	if wrong {
		*f = append(*f, fault{field, text})
	}
}

func faultsOf(err error) faults {
	if all, ok := errors.AsType[faults](err); ok {
		return all
	}
	return faults{{Text: err.Error()}}
}
