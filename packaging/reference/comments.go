package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
)

type fieldID struct{ pkg, structure, field string }

// fieldComments are the doc comments of struct fields, which reflection cannot see.
type fieldComments map[fieldID]string

func readFieldComments() (fieldComments, error) {
	comments := fieldComments{}
	return comments, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err == nil {
			comments.add(path.Join("qdesk", filepath.ToSlash(filepath.Dir(name))), file)
		}
		return err
	})
}

func (c fieldComments) add(pkg string, file *ast.File) {
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok {
			continue
		}
		if structure, ok := spec.Type.(*ast.StructType); ok {
			for _, field := range structure.Fields.List {
				for _, name := range field.Names {
					c[fieldID{pkg, spec.Name.Name, name.Name}] = field.Doc.Text()
				}
			}
		}
	}
}

var goName = regexp.MustCompile(`\b[A-Z]\w*`)

// of returns a field's comment, in which fields go by their keys.
func (c fieldComments) of(structure reflect.Type, field string) string {
	return goName.ReplaceAllStringFunc(prose(c[fieldID{structure.PkgPath(), structure.Name(), field}]),
		func(word string) string {
			named, _ := structure.FieldByName(word)
			if key, _, _ := strings.Cut(named.Tag.Get("yaml"), ","); key != "" && key != "-" {
				return code(key)
			}
			return word
		})
}
