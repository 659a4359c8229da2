package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/format"
	"bitween/internal/spec"
)

// maxFileValues stops aliases from blowing a small file up. A thousand
// resources have about 20,000 values.
const maxFileValues = 2_000_000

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

// JSON writes a character such as an emoji as two escapes, the one thing in it that is not YAML.
var jsonEscape = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w`)

func joinSurrogates(escape []byte) []byte {
	var character string
	if len(escape) == 2 || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
		return escape
	}
	return []byte(character)
}

var yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func syntaxError(name string, err error) error {
	if strings.Contains(err.Error(), "unknown anchor") { // which the error quotes, and which may be a password
		return fmt.Errorf("%s: not valid YAML: a value starts with * but names no anchor; put it in quotes", name)
	}
	line := "1"
	if match := yamlErrorLine.FindStringSubmatch(err.Error()); match != nil {
		line = cmp.Or(match[1], line)
	}
	return fmt.Errorf("%s:%s: not valid YAML: %s; indent with spaces, and put a value that holds \": \", { } or \\( in single quotes",
		name, line, yamlErrorLine.ReplaceAllString(err.Error(), ""))
}

func (f *File) addDocument(root *yaml.Node) {
	value := f.convert(root, "")
	sections, ok := value.(map[string]any)
	if !ok && value != nil {
		f.problems.Add("", "a configuration is a set of lists, such as informationTypes and subscriptions")
	}
	for name, section := range sections {
		earlier, _ := f.Tree[name].([]any)
		if later, isList := section.([]any); isList || section == nil {
			section = slices.Concat(earlier, later)
		}
		f.Tree[name] = section
	}
}

func (f *File) convert(node *yaml.Node, path string) any {
	if f.values++; f.values > maxFileValues || len(path) > 1000 {
		f.values = maxFileValues
		f.problems.Add("", "the file is too large or too deeply nested once its aliases are expanded")
		return nil
	}
	switch node.Kind {
	case yaml.AliasNode:
		return f.convert(node.Alias, path)
	case yaml.MappingNode:
		return f.convertMapping(node, path)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			place := fmt.Sprintf("%s[%d]", path, i)
			if kindOfSection(path) != nil {
				place = itemPath(path, i, nameOf(item))
			}
			f.lines[place] = item.Line
			items[i] = f.convert(item, place)
		}
		return items
	}
	return f.convertScalar(node, path)
}

// nameOf returns just the name of a resource, which its fields' paths need before it is converted.
func nameOf(item *yaml.Node) any {
	for i := 0; item.Kind == yaml.MappingNode && i < len(item.Content); i += 2 {
		if name := item.Content[i+1]; item.Content[i].Value == "name" && name.Tag != "!!null" {
			expanded, _ := expandEnvironment(name.Value)
			return map[string]any{"name": expanded}
		}
	}
	return nil
}

func (f *File) convertMapping(node *yaml.Node, path string) map[string]any {
	fields := map[string]any{}
	var merged []any
	for pair := range slices.Chunk(node.Content, 2) {
		key, fieldPath := pair[0], spec.Join(path, pair[0].Value)
		if key.Tag == "!!merge" {
			value := f.convert(pair[1], path)
			if list, isList := value.([]any); isList {
				merged = append(merged, list...)
			} else {
				merged = append(merged, value)
			}
			continue
		}
		f.lines[fieldPath] = key.Line
		if _, repeated := fields[key.Value]; repeated {
			f.problems.Add(fieldPath, "is given twice")
		}
		fields[key.Value] = f.convert(pair[1], fieldPath)
	}
	for _, inherited := range merged {
		inheritedFields, _ := inherited.(map[string]any)
		for name, value := range inheritedFields {
			if _, own := fields[name]; !own {
				fields[name] = value
			}
		}
	}
	return fields
}

// convertScalar keeps a value's spelling, so that a password like 007 stays itself.
func (f *File) convertScalar(node *yaml.Node, path string) any {
	switch tag := node.Tag; {
	case tag == "!!null":
		return nil
	case tag == "!!bool" && json.Valid([]byte(node.Value)):
		return node.Value == "true"
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(node.Value)):
		return json.Number(node.Value)
	case !strings.HasPrefix(tag, "!!"):
		f.problems.Add(path, "YAML reads a leading ! as a tag; put the value in quotes")
	}
	text, err := expandEnvironment(node.Value)
	if err != nil {
		f.problems.Add(path, "%s", err)
	}
	return text
}

var environmentReference = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*\})?`)

// expandEnvironment replaces each ${NAME}. $${ stands for ${ itself.
func expandEnvironment(text string) (expanded string, err error) {
	expanded = environmentReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$${" {
			return "${"
		}
		name := strings.Trim(reference, "${}")
		value, isSet := os.LookupEnv(name)
		if name == "" {
			err = errors.New("an environment variable is written ${NAME}, with no default; write $${ for the characters themselves")
		} else if !isSet {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	})
	return expanded, err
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
