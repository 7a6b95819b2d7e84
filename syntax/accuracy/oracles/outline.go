// The oracle for Go: go/parser. `__init__.py` says what it prints.
package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
)

func definitions(path string) [][]any {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	found := [][]any{}
	add := func(node ast.Node, names ...*ast.Ident) {
		for _, name := range names {
			first, last := files.PositionFor(node.Pos(), false), files.PositionFor(node.End(), false)
			found = append(found, []any{name.Name, first.Line, last.Line, name.Name != "_"})
		}
	}
	// The only constant or type of its group takes the group's lines.
	groups := map[ast.Node]ast.Node{}
	whole := func(spec ast.Node) ast.Node { return cmp.Or(groups[spec], spec) }
	for _, declaration := range file.Decls {
		if group, ok := declaration.(*ast.GenDecl); ok {
			for _, spec := range group.Specs {
				if len(group.Specs) == 1 && group.Tok != token.VAR {
					groups[spec] = group
				}
				if values, ok := spec.(*ast.ValueSpec); ok {
					add(whole(values), values.Names...)
				}
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			add(node, node.Name)
		case *ast.TypeSpec:
			add(whole(node), node.Name)
			if methods, ok := node.Type.(*ast.InterfaceType); ok {
				for _, method := range methods.Methods.List {
					add(method, method.Names...)
				}
			}
		}
		return true
	})
	return found
}

func main() {
	for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
		json.NewEncoder(os.Stdout).Encode(definitions(paths.Text()))
	}
}
