package format

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

// childrenKey holds a list whose items are written in their own order.
const childrenKey = "#children"

// A name with an optional prefix, after the productions of "Namespaces in XML".
const (
	nameStart     = `A-Za-z_\x{C0}-\x{D6}\x{D8}-\x{F6}\x{F8}-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{200C}\x{200D}\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFC}\x{10000}-\x{EFFFF}`
	nameColonless = `[` + nameStart + `][` + nameStart + `0-9.\x{B7}\x{300}-\x{36F}\x{203F}\x{2040}-]*`
)

var xmlName = regexp.MustCompile(`^(` + nameColonless + `:)?` + nameColonless + `$`)

// XMLWriting says how XML is written.
type XMLWriting struct {
	Order []ElementName `json:"order,omitempty" doc:"Element names in the order in which siblings are written. Others follow, sorted."`
	Nulls string        `json:"nulls,omitempty" enum:"empty,omit,nil" doc:"Whether null is an empty element, no element, or one marked xsi:nil. Left out, empty."`
}

// ElementName is the name of an XML element.
type ElementName string

// UnmarshalText reads it from a configuration.
func (n *ElementName) UnmarshalText(text []byte) error {
	*n = ElementName(text)
	if !xmlName.Match(text) {
		return fmt.Errorf("%q is not the name of an XML element", text)
	}
	return nil
}

type xmlWriter struct {
	nulls string
	// ranks are negative, so that an unlisted name comes last.
	ranks map[string]int
}

func newXMLWriter(settings XMLWriting) *xmlWriter {
	w := &xmlWriter{settings.Nulls, map[string]int{}}
	for i, name := range slices.Backward(settings.Order) {
		w.ranks[string(name)] = i - len(settings.Order)
	}
	return w
}

func (*xmlWriter) ContentType() string { return xmlContentType }

func (w *xmlWriter) Encode(value any) ([]byte, error) {
	document, _ := value.(map[string]any)
	if len(document) != 1 {
		return nil, errors.New("xml output needs an object with one key, which names the root element, such as {order: .}")
	}
	e := xmlEncoder{xmlWriter: w, declared: map[string]int{"xml": 1, "xmlns": 1}, validNames: map[string]bool{}}
	e.out.WriteString(xml.Header)
	for name, root := range document {
		if err := e.element(name, root); err != nil {
			return nil, fmt.Errorf("xml output at %.200s: %w", showPath(e.path), err)
		}
	}
	return e.out.Bytes(), nil
}

// xmlEncoder writes one document. After an error, path leads to the cause.
type xmlEncoder struct {
	*xmlWriter
	out  bytes.Buffer
	path []string
	// declared counts the open elements that declare each prefix.
	declared   map[string]int
	validNames map[string]bool
}

func (e *xmlEncoder) element(name string, value any) error {
	e.path = append(e.path, name)
	if len(e.path) > maxDepth {
		return errTooDeep
	}
	if e.out.Len() > maxSize {
		return errOutputTooBig
	}
	fields, isObject := value.(map[string]any)
	if value == nil && e.nulls == "nil" {
		fields, isObject = map[string]any{"@xmlns:xsi": xsiNamespace, "@xsi:nil": true}, true
	}
	keys := e.inOrder(fields)
	e.countDeclarations(fields, 1)
	if err := e.checkName(name); err != nil {
		return err
	}
	if strings.HasPrefix(name, "xmlns:") {
		return errors.New("a namespace is declared as an attribute; put @ before it")
	}
	e.out.WriteString("<" + name)
	for _, key := range keys {
		if attribute, ok := strings.CutPrefix(key, "@"); ok && fields[key] != nil {
			if err := e.attribute(attribute, fields[key]); err != nil {
				e.path = append(e.path, key)
				return err
			}
		}
	}
	e.out.WriteByte('>')
	var err error
	if isObject {
		err = e.content(fields, keys)
	} else {
		err = e.text(value)
	}
	if err != nil {
		return err
	}
	e.out.WriteString("</" + name + ">")
	e.countDeclarations(fields, -1)
	e.path = e.path[:len(e.path)-1]
	return nil
}

func (e *xmlEncoder) inOrder(fields map[string]any) []string {
	if len(fields) == 0 {
		return nil
	}
	keys := slices.AppendSeq(make([]string, 0, len(fields)), maps.Keys(fields))
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(e.ranks[a]-e.ranks[b], strings.Compare(a, b)) })
	return keys
}

func (e *xmlEncoder) countDeclarations(fields map[string]any, change int) {
	for key, namespace := range fields {
		if prefix, ok := strings.CutPrefix(key, "@xmlns:"); ok && namespace != nil {
			e.declared[prefix] += change
		}
	}
}

func (e *xmlEncoder) checkName(name string) error {
	if !e.validNames[name] {
		if !xmlName.MatchString(name) {
			return errors.New("that is not a valid XML name")
		}
		e.validNames[name] = true
	}
	if prefix, _, ok := strings.Cut(name, ":"); ok && e.declared[prefix] == 0 {
		return fmt.Errorf(`the prefix %s is not declared; add "@xmlns:%[1]s" to this element or one above`, prefix)
	}
	return nil
}

func (e *xmlEncoder) attribute(name string, value any) error {
	if err := e.checkName(name); err != nil {
		return err
	}
	text, err := xmlText(value)
	if err != nil {
		return err
	}
	if text == "" && strings.HasPrefix(name, "xmlns:") {
		return errors.New("a prefix needs a namespace that is not empty")
	}
	writeAttribute(&e.out, name, text)
	return nil
}

func (e *xmlEncoder) content(fields map[string]any, keys []string) error {
	for _, key := range keys {
		if strings.HasPrefix(key, "@") {
			continue
		}
		items, isList := fields[key].([]any)
		if !isList {
			items = []any{fields[key]}
		}
		for _, item := range items {
			var err error
			switch {
			case key == TextKey:
				err = e.text(item)
			case key == childrenKey:
				err = e.orderedChild(item)
			case item != nil || e.nulls != "omit":
				err = e.element(key, item)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *xmlEncoder) orderedChild(item any) error {
	fields, isObject := item.(map[string]any)
	if !isObject {
		return e.text(item)
	}
	keys := e.inOrder(fields)
	if slices.ContainsFunc(keys, func(key string) bool { return key == childrenKey || strings.HasPrefix(key, "@") }) {
		return fmt.Errorf("an item of %s holds only elements and text", childrenKey)
	}
	return e.content(fields, keys)
}

func (e *xmlEncoder) text(value any) error {
	text, err := xmlText(value)
	if err != nil {
		return err
	}
	return xml.EscapeText(&e.out, []byte(text))
}

// xmlText refuses what xml.EscapeText would replace with U+FFFD.
func xmlText(value any) (string, error) {
	text, isScalar := scalarText(value)
	if !isScalar {
		return "", fmt.Errorf("an %s cannot be written here; make it the value of a named element", gojq.TypeOf(value))
	}
	if !utf8.ValidString(text) {
		return "", errors.New("the text is not valid UTF-8")
	}
	for _, r := range text {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return "", fmt.Errorf("XML cannot hold the character %U; remove it, or write the value with @base64", r)
		}
	}
	return text, nil
}

func writeAttribute(out *bytes.Buffer, name, value string) {
	out.WriteString(" " + name + `="`)
	_ = xml.EscapeText(out, []byte(value)) // a buffer never fails
	out.WriteByte('"')
}
