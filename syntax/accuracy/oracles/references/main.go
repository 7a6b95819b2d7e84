// References as go/types resolves them. A package from another module is left empty, so nothing is downloaded.
// `../../references.py` says what it reads and prints.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	files    = token.NewFileSet()
	standard = importer.ForCompiler(files, "source", nil)
	module   string
	// By directory and then by the package's name, since external tests share a directory.
	parsed  = map[string]map[string][]*ast.File{}
	checked = map[string]*types.Package{}
	// By the place of a definition's name.
	uses = map[string][][]any{}
)

type repository struct{}

func (repository) Import(path string) (*types.Package, error) {
	directory, isInside := strings.CutPrefix(path+"/", module+"/")
	if !isInside {
		if strings.Contains(strings.Split(path, "/")[0], ".") {
			return nil, fmt.Errorf("%s is of another module", path)
		}
		return standard.Import(path)
	}
	if _, isKnown := checked[path]; !isKnown {
		checked[path] = nil
		for name, all := range parsed[filepath.Clean(directory)] {
			var own []*ast.File
			for _, file := range all {
				if !strings.HasSuffix(files.File(file.Pos()).Name(), "_test.go") {
					own = append(own, file)
				}
			}
			if len(own) > 0 && name != "main" {
				checked[path] = check(path, own, nil)
			}
		}
	}
	if checked[path] == nil {
		return nil, fmt.Errorf("%s has no files", path)
	}
	return checked[path], nil
}

func check(path string, own []*ast.File, info *types.Info) *types.Package {
	result, _ := (&types.Config{Importer: repository{}, Error: func(error) {}}).Check(path, files, own, info)
	return result
}

func main() {
	manifest, _ := os.ReadFile("go.mod")
	module = regexp.MustCompile(`(?m)^module (\S+)`).FindStringSubmatch(string(manifest))[1]
	filepath.WalkDir(".", func(path string, _ fs.DirEntry, _ error) error {
		if !strings.HasSuffix(path, ".go") {
			return nil
		}
		if file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution); err == nil {
			directory := filepath.Dir(path)
			if parsed[directory] == nil {
				parsed[directory] = map[string][]*ast.File{}
			}
			parsed[directory][file.Name.Name] = append(parsed[directory][file.Name.Name], file)
		}
		return nil
	})
	for directory, packages := range parsed {
		for _, all := range packages {
			info := &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
			check(filepath.Join(module, directory), all, info)
			for _, names := range []map[*ast.Ident]types.Object{info.Defs, info.Uses} {
				for name, object := range names {
					if object != nil {
						definition, place := files.Position(object.Pos()), files.Position(name.Pos())
						key := fmt.Sprint([]any{definition.Filename, definition.Line, definition.Column - 1})
						uses[key] = append(uses[key], []any{place.Filename, place.Line})
					}
				}
			}
		}
	}
	for places := json.NewDecoder(os.Stdin); places.More(); {
		var place []any
		places.Decode(&place)
		json.NewEncoder(os.Stdout).Encode(uses[fmt.Sprint(place)])
	}
}
