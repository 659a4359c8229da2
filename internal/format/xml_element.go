package format

import (
	"bytes"
	"encoding/xml"
	"fmt"
)

// xmlElement is an element being read.
type xmlElement struct {
	namespace   string
	fields      map[string]any
	text        []byte
	hasChildren bool
	isNil       bool
	// foreign has the namespaces of the children that are not in the element's own.
	foreign map[string]string
}

// noteChild refuses a child whose key is that of a sibling from another namespace.
func (e *xmlElement) noteChild(key string, name xml.Name) error {
	e.hasChildren = true
	earlier, isForeign := e.foreign[key]
	if !isForeign {
		earlier = e.namespace
	}
	if name.Space == earlier {
		return nil
	}
	if _, taken := e.fields[key]; taken {
		return errNamespaceClash(name, earlier)
	}
	if e.foreign == nil {
		e.foreign = map[string]string{}
	}
	e.foreign[key] = name.Space
	return nil
}

func errNamespaceClash(name xml.Name, other string) error {
	return fmt.Errorf("<%s> occurs in the namespaces %q and %q; give one a prefix in xml.namespaces", name.Local, other, name.Space)
}

// add makes a list of a key that repeats. An element's own value is never a list.
func (e *xmlElement) add(key string, value any) {
	if e.fields == nil {
		e.fields = map[string]any{}
	}
	earlier, repeated := e.fields[key]
	if list, isList := earlier.([]any); isList {
		e.fields[key] = append(list, value)
	} else if repeated {
		e.fields[key] = []any{earlier, value}
	} else {
		e.fields[key] = value
	}
}

// value finishes the element, given its content as it was written.
func (e *xmlElement) value(written []byte, shape *xmlShape) any {
	if e.isNil && e.fields == nil && isXMLWhitespace(e.text) {
		return nil
	}
	if shape != nil {
		for _, key := range shape.lists {
			value, present := e.fields[key]
			if _, isList := value.([]any); !present {
				e.add(key, []any{})
			} else if !isList {
				e.fields[key] = []any{value}
			}
		}
	}
	text := e.text
	if e.hasChildren || shape != nil && len(shape.lists) > 0 {
		text = bytes.Trim(text, xmlWhitespace)
	} else if e.fields["@space"] != "preserve" {
		text = withoutIndentation(text, written)
	}
	if e.fields == nil {
		return string(text)
	}
	if len(text) > 0 {
		e.fields[TextKey] = string(text)
	}
	return e.fields
}

// withoutIndentation trims text that stands on lines of its own between its
// tags. Whitespace written as a reference or in CDATA was meant, and stays.
func withoutIndentation(text, written []byte) []byte {
	before := written[:len(written)-len(bytes.TrimLeft(written, xmlWhitespace))]
	after := written[len(bytes.TrimRight(written, xmlWhitespace)):]
	switch {
	case !bytes.ContainsAny(before, "\r\n") || !bytes.ContainsAny(after, "\r\n"):
		return text
	case len(before) == len(written):
		return nil
	}
	return text[len(withLineFeeds(before)) : len(text)-len(withLineFeeds(after))]
}
