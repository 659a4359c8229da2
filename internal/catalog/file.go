package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/format"
	"bitween/internal/spec"
)

// File is a configuration file, with the environment filled in.
type File struct {
	Tree map[string]any
	// Tests is the list of that name, which is no part of Tree.
	Tests any

	name     string
	lines    map[string]int
	problems spec.Problems
	values   int
}

// ReadFile reads YAML or JSON. Documents separated by --- add up.
func ReadFile(name string) (*File, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if json.Valid(text) {
		text = jsonEscape.ReplaceAllFunc(text, joinSurrogates)
	}
	f := &File{Tree: map[string]any{}, name: name, lines: map[string]int{}}
	for documents := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			f.Tests = f.Tree[TestsSection]
			delete(f.Tree, TestsSection)
			f.includeSchemas()
			return f, f.Explain(f.problems.Err())
		} else if err != nil {
			return nil, syntaxError(name, err)
		}
		f.addDocument(document.Content[0])
	}
}

// TestsSection is the list in a file that only `bitween check` reads.
const TestsSection = "tests"

// Name is the file's, without its folder.
func (f *File) Name() string { return filepath.Base(f.name) }

// ReadBeside reads a file that this one names.
func (f *File) ReadBeside(path string) ([]byte, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(f.name), path)
	}
	return os.ReadFile(path)
}

// includeSchemas puts each schema that is given as a path in its place.
func (f *File) includeSchemas() {
	types, _ := f.Tree[InformationTypes.Section].([]any)
	for i, item := range types {
		fields, _ := item.(map[string]any)
		path, isPath := fields["schema"].(string)
		if !isPath {
			continue
		}
		text, err := f.ReadBeside(path)
		if err == nil {
			fields["schema"], err = format.Reading{}.Reader().Decode(&exchange.Message{Body: text})
		}
		if err != nil {
			f.problems.Add(spec.Join(itemPath(InformationTypes.Section, i, item), "schema"), "%s", err)
		}
	}
}

// Check validates the file as a whole configuration, without a store. Hidden
// secrets pass: only an apply can tell whether they are stored.
func (f *File) Check(adapters adapter.Registry) (*Plan, error) {
	config, problems := Parse(f.Tree)
	var hidden spec.Problems
	for _, resource := range config {
		_, unrestored := restore(resource, nil, adapters)
		hidden = append(hidden, unrestored...)
	}
	plan, found := Compile(config, adapters)
	problems.Nest("", slices.DeleteFunc(found, func(p spec.Problem) bool {
		return slices.ContainsFunc(hidden, func(h spec.Problem) bool { return spec.Within(p.Path, h.Path) })
	}))
	return plan, f.Explain(problems.Err())
}

// Explain puts the file's name and a line before each problem in err.
func (f *File) Explain(err error) error {
	problems, ok := errors.AsType[spec.Problems](err)
	if !ok {
		return err
	}
	problems = slices.Clone(problems)
	slices.SortStableFunc(problems, func(a, b spec.Problem) int { return f.lineOf(a.Path) - f.lineOf(b.Path) })
	located := make([]error, len(problems))
	for i, problem := range problems {
		if line := f.lineOf(problem.Path); line > 0 {
			located[i] = fmt.Errorf("%s:%d: %s", f.name, line, problem)
		} else {
			located[i] = fmt.Errorf("%s: %s", f.name, problem)
		}
	}
	return errors.Join(located...)
}

// lineOf falls back to the field around one that the file does not have, as
// far as its resource. It is 0 for a resource that is only in the store.
func (f *File) lineOf(path string) int {
	for f.lines[path] == 0 {
		end := strings.LastIndexAny(path, ".[")
		if end < 0 || kindOfSection(path[:end]) != nil {
			return 0
		}
		path = path[:end]
	}
	return f.lines[path]
}
