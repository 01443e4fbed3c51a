package compat_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/assaybench/assay/internal/testing/testenv"
	"github.com/assaybench/assay/store"
)

const module = "github.com/assaybench/assay"

// TestTheSchemaDescribesEveryRecordInTheSource covers the kinds, fields and words that no golden object has yet.
func TestTheSchemaDescribesEveryRecordInTheSource(t *testing.T) {
	testenv.Slow(t)
	loaded := must(packages.Load(&packages.Config{Mode: packages.LoadSyntax, Dir: "../.."}, "./..."))
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("the module does not compile")
	}
	rules := readSchema()
	kinds, written := rules.kinds(), map[string]bool{}
	for _, pkg := range loaded {
		for kind, record := range recordsOf(pkg) {
			written[kind.Name] = true
			if kinds[kind] == nil {
				t.Errorf("docs/format.cddl has no rule for %s (%s)", kind, record)
			} else if err := rules.describes(kinds[kind].entries[2].value, record); err != nil {
				t.Errorf("docs/format.cddl is out of step with %s: %v", record, err)
			}
		}
	}
	for kind := range kinds {
		if !written[kind.Name] {
			t.Errorf("no type has the kind %s", kind)
		}
	}
}

// recordsOf finds the types whose Kind method returns a literal [store.Kind].
func recordsOf(pkg *packages.Package) map[store.Kind]types.Type {
	records := map[store.Kind]types.Type{}
	for _, file := range pkg.Syntax {
		for _, declaration := range file.Decls {
			method, ok := declaration.(*ast.FuncDecl)
			if !ok || method.Recv == nil || method.Name.Name != "Kind" || pkg.TypesInfo.TypeOf(method.Type.Results.List[0].Type).String() != module+"/store.Kind" {
				continue
			}
			kind, fixed := method.Body.List[0].(*ast.ReturnStmt).Results[0].(*ast.CompositeLit)
			if !fixed { // a stand-in, which takes the kind of its record
				continue
			}
			var values []constant.Value
			for _, element := range kind.Elts {
				if keyed, ok := element.(*ast.KeyValueExpr); ok {
					element = keyed.Value
				}
				values = append(values, pkg.TypesInfo.Types[element].Value)
			}
			version, _ := constant.Uint64Val(values[1])
			records[store.Kind{Name: constant.StringVal(values[0]), Version: uint(version)}] = pkg.TypesInfo.TypeOf(method.Recv.List[0].Type)
		}
	}
	return records
}

// describes checks that a rule has the shape in which a Go type is stored.
func (s schema) describes(rule *node, t types.Type) error {
	rule = s.resolve(rule)
	if rule.form == choice && !isText(t) {
		rule = s.resolve(rule.parts[0]) // the rest is null
	}
	if name := t.String(); name == module+"/store.Link" || strings.HasPrefix(name, module+"/store.Ref[") {
		return want(rule.form == tagged, t)
	}
	switch shape := t.Underlying().(type) {
	case *types.Pointer:
		return s.describes(rule, shape.Elem())
	case *types.Struct:
		if rule.form == mapOf {
			return s.describesFields(rule.entries, shape)
		}
	case *types.Map:
		if rule.form == mapOf && rule.entries[0].repeats() {
			return errors.Join(s.describes(rule.entries[0].key, shape.Key()), s.describes(rule.entries[0].value, shape.Elem()))
		}
	case interface{ Elem() types.Type }:
		if shape.Elem().String() == "byte" {
			return want(rule.name == "bstr", t)
		}
		if rule.form == arrayOf && rule.entries[0].repeats() {
			return s.describes(rule.entries[0].value, shape.Elem())
		}
	case *types.Basic:
		if isText(t) {
			return errors.Join(want(rule.name == "tstr" || rule.form == choice, t), s.allowsConstants(rule, t))
		}
		return want(rule.name == shape.Name() || shape.Info()&types.IsInteger != 0 && (rule.name == "int" || rule.name == "uint"), t)
	}
	return want(false, t)
}

func want(fits bool, t types.Type) error {
	if !fits {
		return fmt.Errorf("its rule does not describe a %s", t)
	}
	return nil
}

func isText(t types.Type) bool { return t.Underlying() == types.Typ[types.String] }

func (s schema) allowsConstants(rule *node, t types.Type) error {
	named, ok := t.(*types.Named)
	if !ok || !strings.HasPrefix(t.String(), module) {
		return nil
	}
	scope := named.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		if word, ok := scope.Lookup(name).(*types.Const); ok && word.Type() == t {
			if !s.allows(rule, constant.StringVal(word.Val())) {
				return fmt.Errorf("its rule lacks the word %s", word.Val())
			}
		}
	}
	return nil
}

type storedField struct {
	key      string
	optional bool
	holds    types.Type
}

func storedFields(record *types.Struct) (fields []storedField) {
	for i := range record.NumFields() {
		field := record.Field(i)
		key, options, _ := strings.Cut(reflect.StructTag(record.Tag(i)).Get("json"), ",")
		if field.Embedded() && key == "" {
			fields = append(fields, storedFields(field.Type().Underlying().(*types.Struct))...)
		} else if field.Exported() && key != "-" {
			fields = append(fields, storedField{key, strings.HasPrefix(options, "omit"), field.Type()})
		}
	}
	return fields
}

func (s schema) describesFields(entries []entry, record *types.Struct) error {
	fields := storedFields(record)
	for _, field := range fields {
		i := slices.IndexFunc(entries, func(e entry) bool { return e.key.value == field.key })
		if i < 0 || entries[i].optional() != field.optional {
			return fmt.Errorf("want a field %q, optional: %t", field.key, field.optional)
		}
		if err := s.describes(entries[i].value, field.holds); err != nil {
			return fmt.Errorf("%s: %w", field.key, err)
		}
	}
	if len(entries) != len(fields) {
		return fmt.Errorf("the rule has %d fields and the type %d", len(entries), len(fields))
	}
	return nil
}
