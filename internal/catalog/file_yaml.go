package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"bitween/internal/spec"
)

// maxFileValues stops aliases from blowing a small file up. A thousand
// resources have about 20,000 values.
const maxFileValues = 2_000_000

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
	f.values++
	if f.values > maxFileValues || len(path) > 1000 {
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
