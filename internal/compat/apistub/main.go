// Apistub prints the module's exported API as Go declarations, in a txtar archive with one file to a package.
//
// It makes the baseline for .ci/apidiff. Unlike apidiff's own export data, the
// text can be reviewed, and does not depend on a toolchain or a machine.
package main

import (
	"fmt"
	"go/format"
	"go/types"
	"log"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

var notImportable = regexp.MustCompile(`/(internal|examples)(/|$)`)

func main() {
	log.SetFlags(0)
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedModule}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		log.Fatal("the module does not load: ", err)
	}
	slices.SortFunc(loaded, func(a, b *packages.Package) int { return strings.Compare(a.PkgPath, b.PkgPath) })
	fmt.Println("The released API. Written by .ci/apidiff --update; do not edit.")
	for _, pkg := range loaded {
		if pkg.Name == "main" || notImportable.MatchString(pkg.PkgPath) {
			continue
		}
		source, err := stubOf(pkg.Types)
		if err != nil {
			log.Fatalf("%s: %v", pkg.PkgPath, err)
		}
		fmt.Printf("-- %s --\n%s", path.Join(".", strings.TrimPrefix(pkg.PkgPath, pkg.Module.Path), "api.go"), source)
	}
}

type stub struct {
	pkg     *types.Package
	imports map[string]bool
	body    strings.Builder
}

func stubOf(pkg *types.Package) ([]byte, error) {
	s := stub{pkg: pkg, imports: map[string]bool{}}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			s.declare(object)
		}
	}
	head := "package " + pkg.Name() + "\nimport (\n"
	for _, imported := range slices.Sorted(maps.Keys(s.imports)) {
		head += fmt.Sprintf("%q\n", imported)
	}
	return format.Source([]byte(head + ")\n" + s.body.String()))
}

func (s *stub) line(format string, args ...any) { fmt.Fprintf(&s.body, format+"\n", args...) }

func (s *stub) spell(t types.Type) string {
	return types.TypeString(t, func(other *types.Package) string {
		if other == s.pkg {
			return ""
		}
		s.imports[other.Path()] = true
		return other.Name()
	})
}

func (s *stub) function(receiver string, f types.Object) {
	s.line("func %s%s%s { panic(0) }", receiver, f.Name(), strings.TrimPrefix(s.spell(f.Type()), "func"))
}

func (s *stub) declare(object types.Object) {
	switch object := object.(type) {
	case *types.Const:
		kind := s.spell(object.Type())
		if strings.HasPrefix(kind, "untyped ") {
			kind = ""
		}
		s.line("const %s %s = %s", object.Name(), kind, object.Val().ExactString())
	case *types.Var:
		s.line("var %s %s", object.Name(), s.spell(object.Type()))
	case *types.Func:
		s.function("", object)
	case *types.TypeName:
		if alias, ok := object.Type().(*types.Alias); ok {
			s.line("type %s = %s", s.spell(alias), s.spell(alias.Rhs()))
		} else {
			s.declareType(object.Type().(*types.Named))
		}
	}
}

func (s *stub) declareType(named *types.Named) {
	switch shape := named.Underlying().(type) {
	case *types.Struct:
		s.line("type %s struct {", s.spell(named))
		s.fields(shape)
		s.line("}")
	case *types.Interface:
		s.line("type %s interface {", s.spell(named))
		s.requirements(shape)
		s.line("}")
	default:
		s.line("type %s %s", s.spell(named), s.spell(shape))
	}
	s.methods(named)
}

// requirements lists an interface's methods. An unexported one matters only in that it closes the interface.
func (s *stub) requirements(shape *types.Interface) {
	for method := range shape.Methods() {
		if method.Exported() {
			s.line("%s%s", method.Name(), strings.TrimPrefix(s.spell(method.Type()), "func"))
		} else {
			s.line("%s()", method.Name())
		}
	}
}

func (s *stub) methods(named *types.Named) {
	record, _ := named.Underlying().(*types.Struct)
	receiver := named.Obj().Name()
	if named.TypeParams() != nil {
		var names []string
		for parameter := range named.TypeParams().TypeParams() {
			names = append(names, parameter.Obj().Name())
		}
		receiver += "[" + strings.Join(names, ", ") + "]"
	}
	onValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		// An exported embedded field is in the stub, and brings its methods itself.
		if index := method.Index(); !method.Obj().Exported() || len(index) > 1 && record.Field(index[0]).Exported() {
			continue
		}
		if onValue.Lookup(s.pkg, method.Obj().Name()) != nil {
			s.function("("+receiver+") ", method.Obj())
		} else {
			s.function("(*"+receiver+") ", method.Obj())
		}
	}
}

// fields lists the exported fields. Of the rest, all that matters is whether they can be compared.
func (s *stub) fields(record *types.Struct) {
	canCompare := true
	for field := range record.Fields() {
		switch {
		case !field.Exported():
			canCompare = canCompare && types.Comparable(field.Type())
		case field.Embedded():
			s.line("%s", s.spell(field.Type()))
		default:
			s.line("%s %s", field.Name(), s.spell(field.Type()))
		}
	}
	if !canCompare {
		s.line("_ func()")
	}
}
