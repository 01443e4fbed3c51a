package report_test

import (
	"encoding/hex"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/assaybench/assay/internal/report"
	"github.com/assaybench/assay/manifest"
)

// plant gives every list and map one element, and every string the secret. It
// works by reflection, so a field added to any record is covered from that day.
func plant(v reflect.Value, secret string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(secret)
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		plant(v.Elem(), secret)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		plant(v.Index(0), secret)
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		plant(key, secret)
		plant(value, secret)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.Struct:
		for i := range v.NumField() {
			plant(v.Field(i), secret)
		}
	}
}

func planted(secret string) report.Input {
	var in report.Input
	plant(reflect.ValueOf(&in).Elem(), secret)
	return in
}

// prefix puts text before every string but those of the types that Assay defines the values of.
func prefix(v reflect.Value, text string) {
	switch v.Kind() {
	case reflect.String:
		if v.Len() > 0 && slices.Contains([]string{"string", "Family", "RepositoryID"}, v.Type().Name()) {
			v.SetString(text + v.String())
		}
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(prefixed(v.Elem(), text).Addr())
		}
	case reflect.Slice:
		fresh := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range v.Len() {
			fresh.Index(i).Set(prefixed(v.Index(i), text))
		}
		v.Set(fresh)
	case reflect.Map:
		fresh := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			fresh.SetMapIndex(prefixed(key, text), prefixed(value, text))
		}
		v.Set(fresh)
	case reflect.Struct:
		for i := range v.NumField() {
			prefix(v.Field(i), text)
		}
	}
}

func prefixed(v reflect.Value, text string) reflect.Value {
	fresh := reflect.New(v.Type()).Elem()
	fresh.Set(v)
	prefix(fresh, text)
	return fresh
}

// tainted is a real result with text before everything that a person, a repository or a tool wrote.
func tainted(t testing.TB, text string) report.Input {
	in := controlled(admitted(world(t, shipped, experimental)), rates(29, 520, 10))
	in.Standing.Withdrawn, in.Standing.Retired = "contaminated", "a push held a defect"
	prefix(reflect.ValueOf(&in).Elem(), text)
	return in
}

func TestShareableReportHoldsNoPlantedSecret(t *testing.T) {
	const secret = "hunter2"
	inputs := map[string]func(string) report.Input{
		"every field":   planted,
		"a real result": func(secret string) report.Input { return tainted(t, secret) },
	}
	for name, input := range inputs {
		for _, format := range report.Formats() {
			t.Run(name+"/"+format, func(t *testing.T) {
				if !strings.Contains(write(t, report.Full(input(secret)), format), secret) {
					t.Fatal("the full report lacks the secret, so it was not planted")
				}
				got := write(t, shareable(input(secret)), format)
				if strings.Contains(strings.ToLower(got), secret) || strings.Contains(got, hex.EncodeToString([]byte(secret))) {
					t.Errorf("the secret is in the report:\n%s", got)
				}
				if diff := cmp.Diff(got, write(t, shareable(input("another-and-longer")), format)); diff != "" {
					t.Errorf("the report depends on the secret:\n%s", diff)
				}
			})
		}
	}
}

func TestShareableReportNamesNoCase(t *testing.T) {
	private := regexp.MustCompile(`FIX-|ADVISORY-|forge\.invalid|views\.py|untrusted input|no answer in|killed on|winter|shipped|model-7|4\.5\.6`)
	for _, format := range report.Formats() {
		if found := private.FindString(write(t, shareable(admitted(world(t, shipped, experimental))), format)); found != "" {
			t.Errorf("the %s report holds %q", format, found)
		}
	}
}

func TestNoReportHoldsTheSeedOfAnAdmission(t *testing.T) {
	in := world(t, shipped)
	in.Sourcing.Policy.Seed = "hunter2"
	says(t, write(t, report.Full(in), "text"), "Seed of the draw hunter2")
	if strings.Contains(write(t, report.Full(admitted(in)), "text"), "hunter2") {
		t.Error("the seed is in the report")
	}
}

func TestSummaryHasNoFieldForText(t *testing.T) {
	var check func(path string, of reflect.Type)
	check = func(path string, of reflect.Type) {
		switch kind := of.Kind(); {
		case of == reflect.TypeFor[report.Digest]():
			if of.Size() > 34 {
				t.Errorf("a digest has room for more than an algorithm and a hash")
			}
		case kind == reflect.Struct:
			for i := range of.NumField() {
				check(path+"."+of.Field(i).Name, of.Field(i).Type)
			}
		case kind == reflect.Slice, kind == reflect.Pointer:
			check(path, of.Elem())
		case !slices.Contains([]reflect.Kind{reflect.Bool, reflect.Int, reflect.Int64, reflect.Uint16, reflect.Uint64, reflect.Float64}, kind):
			t.Errorf("%s is a %s, which could hold private text", path, of)
		}
	}
	check("Summary", reflect.TypeFor[report.Summary]())
}

func TestOnlyChosenNamesArePublished(t *testing.T) {
	in := tainted(t, "acme-")
	names, err := report.Publish(in, []string{"acme-experimental", "acme-xss"})
	if err != nil {
		t.Fatal(err)
	}
	got := write(t, report.Shareable(report.Summarize(in), names), "markdown")
	shown := slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`acme-[\w.-]*\w`).FindAllString(got, -1))))
	if diff := cmp.Diff([]string{"acme-4.5.6", "acme-experimental", "acme-local", "acme-model-7", "acme-xss"}, shown); diff != "" {
		t.Error(diff)
	}
	says(t, got, "arm 1", "unnamed-3/python", "unnamed-4/python")

	if _, err := report.Publish(in, []string{"misspelt"}); err == nil {
		t.Error("a name that the result lacks was accepted")
	}
}

// A word missing from the terms would be safe, but would read as "other".
func TestEveryReasonAndStateKeepsItsName(t *testing.T) {
	files, _ := filepath.Glob("../../manifest/*.go")
	in, seen := world(t, shipped), 0
	for _, file := range files {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(parsed) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok {
				continue
			}
			kind, ok := spec.Type.(*ast.Ident)
			if !ok || kind.Name != "Reason" && kind.Name != "State" || spec.Names[0].Name == "Completed" {
				continue
			}
			seen++
			word, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
			in.Population.Excluded = []manifest.Exclusion{{Reason: manifest.Reason(word)}}
			if got, _ := json.Marshal(report.Summarize(in).Funnel.Excluded[0].Kind); string(got) != strconv.Quote(word) {
				t.Errorf("manifest.%s needs a line in meanings.go", spec.Names[0].Name)
			}
		}
	}
	if seen == 0 {
		t.Fatal("no constant was found")
	}
}
