package catalog

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// definition is a resource as JSON, the form in which it is stored and compared.
func definition(resource Resource) []byte {
	// Resources hold only what was decoded from JSON values, so this cannot fail.
	encoded, _ := json.Marshal(resource)
	return encoded
}

// decodeTree reads a definition into the tree that Parse takes.
func decodeTree(data []byte) (tree map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

// Export writes the configuration as a file that applies back unchanged.
func (c *Catalog) Export() string {
	var file strings.Builder
	var section *Kind
	config := c.Plan().Config
	for _, ref := range config.Refs() {
		if ref.Kind != section {
			if section != nil {
				file.WriteString("\n")
			}
			section = ref.Kind
			file.WriteString(section.Section + ":\n")
		}
		file.WriteString(asListItem(c.Redact(config[ref])))
	}
	return file.String()
}

// ExportJSON is Export as JSON.
func (c *Catalog) ExportJSON() string {
	sections, config := map[string][]Resource{}, c.Plan().Config
	for _, ref := range config.Refs() {
		sections[ref.Kind.Section] = append(sections[ref.Kind.Section], c.Redact(config[ref]))
	}
	encoded, _ := json.MarshalIndent(sections, "", "  ")
	return escapeEnvironment(string(encoded)) + "\n"
}

func escapeEnvironment(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// asListItem writes a resource the way that it stands in a file.
func asListItem(resource Resource) string {
	if resource == nil {
		return ""
	}
	decoder := json.NewDecoder(bytes.NewReader(definition(resource)))
	decoder.UseNumber()
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(map[string]any{"items": []any{nextNode(decoder)}}) // a strings.Builder takes everything
	return strings.TrimPrefix(out.String(), "items:\n")
}

// nextNode turns JSON into YAML token by token, which keeps the order of fields.
func nextNode(decoder *json.Decoder) *yaml.Node {
	token, _ := decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		node := &yaml.Node{Kind: yaml.MappingNode}
		if token == '[' {
			node.Kind = yaml.SequenceNode
		}
		for decoder.More() {
			node.Content = append(node.Content, nextNode(decoder))
		}
		_, _ = decoder.Token()
		return node
	case string:
		node := &yaml.Node{}
		node.SetString(escapeEnvironment(token))
		if strings.TrimLeft(token, " \t\n") != token {
			node.Style = yaml.DoubleQuotedStyle // the encoder's block style cannot start so
		}
		return node
	default:
		literal, _ := json.Marshal(token)
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(literal)}
	}
}
