package format

import (
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bitween/internal/exchange"
)

const (
	xmlContentType = "application/xml; charset=utf-8"
	xsiNamespace   = "http://www.w3.org/2001/XMLSchema-instance"
	// TextKey holds the text of an element that reads as an object.
	TextKey = "#text"
)

// XMLReading says how XML is read.
type XMLReading struct {
	Lists      []ElementPath     `json:"lists,omitempty" doc:"Paths, like .order.lines.line, that are lists however many elements there are."`
	Namespaces map[string]string `json:"namespaces,omitempty" doc:"Prefixes with their namespace URIs. Names in those namespaces read as prefix:name."`
}

// ElementPath leads from the root to an element.
type ElementPath string

// UnmarshalText reads it from a configuration.
func (p *ElementPath) UnmarshalText(text []byte) error {
	*p = ElementPath(text)
	if names := p.names(); len(names) < 2 || slices.ContainsFunc(names, func(name string) bool { return !xmlName.MatchString(name) }) {
		return fmt.Errorf("must be the path of an element below the root, such as .order.lines.line, not %q", text)
	}
	return nil
}

func (p ElementPath) names() []string {
	names, _ := parsePath(strings.ReplaceAll(string(p), "[]", ""))
	return names
}

// xmlShape is what the settings declare about an element. Nil declares nothing.
type xmlShape struct {
	children map[string]*xmlShape
	lists    []string
}

func (s *xmlShape) child(key string) *xmlShape {
	if s == nil {
		return nil
	}
	return s.children[key]
}

func (s *xmlShape) declareList(path []string) {
	if len(path) == 1 {
		s.lists = append(s.lists, path[0])
		return
	}
	if s.children[path[0]] == nil {
		s.children[path[0]] = &xmlShape{children: map[string]*xmlShape{}}
	}
	s.children[path[0]].declareList(path[1:])
}

type xmlReader struct {
	charset  Charset
	shape    *xmlShape
	prefixes map[string]string // by namespace
}

func newXMLReader(charset Charset, settings XMLReading) *xmlReader {
	r := &xmlReader{charset, &xmlShape{children: map[string]*xmlShape{}}, map[string]string{}}
	for _, path := range settings.Lists {
		r.shape.declareList(path.names())
	}
	for _, prefix := range slices.Sorted(maps.Keys(settings.Namespaces)) {
		r.prefixes[settings.Namespaces[prefix]] = prefix
	}
	return r
}

func (*xmlReader) ContentType() string { return xmlContentType }

func (r *xmlReader) Check(message *exchange.Message) error {
	_, err := r.Decode(message)
	return err
}

func (r *xmlReader) Decode(message *exchange.Message) (any, error) {
	d, err := r.open(message)
	if err != nil {
		return nil, err
	}
	document := map[string]any{}
	err = d.document(func(root xml.StartElement) (err error) {
		key := r.key(root.Name)
		document[key], err = d.element(root, r.shape.child(key))
		return err
	})
	if err != nil {
		return nil, err
	}
	return document, nil
}

func (r *xmlReader) open(message *exchange.Message) (*xmlDecoder, error) {
	text, err := readText(message, r.charset, charsetOfXML)
	if err != nil {
		return nil, err
	}
	return &xmlDecoder{xmlReader: r, xmlTokens: newXMLTokens(text)}, nil
}

func (r *xmlReader) key(name xml.Name) string {
	if prefix := r.prefixes[name.Space]; prefix != "" && name.Space != "" {
		return prefix + ":" + name.Local
	}
	return name.Local
}

// xmlDecoder makes the value of one document.
type xmlDecoder struct {
	*xmlReader
	*xmlTokens
	spent budget
}

// element consumes the element that has just started.
func (d *xmlDecoder) element(start xml.StartElement, shape *xmlShape) (any, error) {
	e := xmlElement{namespace: start.Name.Space}
	if err := d.readAttributes(&e, start); err != nil {
		return nil, err
	}
	if err := d.spent.add(0, 1+len(start.Attr)); err != nil {
		return nil, err
	}
	for contentStart := d.end; ; {
		token, err := d.next()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.CharData:
			e.text = append(e.text, token...)
		case xml.StartElement:
			key := d.key(token.Name)
			if err := e.noteChild(key, token.Name); err != nil {
				return nil, err
			}
			child, err := d.element(token, shape.child(key))
			if err != nil {
				return nil, err
			}
			e.add(key, child)
		case xml.EndElement:
			value := e.value(d.text[contentStart:d.start], shape)
			return value, d.spent.add(min(len(e.fields), 1), 0)
		}
	}
}

func (d *xmlDecoder) readAttributes(e *xmlElement, start xml.StartElement) error {
	for _, attribute := range start.Attr {
		if _, ok := declaresNamespace(attribute); ok {
			continue
		}
		if attribute.Name.Space == xsiNamespace && attribute.Name.Local != "type" {
			// The others are hints to validators.
			e.isNil = e.isNil || attribute.Name.Local == "nil" && (attribute.Value == "true" || attribute.Value == "1")
			continue
		}
		key := "@" + d.key(attribute.Name)
		if _, taken := e.fields[key]; taken {
			return fmt.Errorf("<%s> has two attributes named %s, from different namespaces; give one a prefix in xml.namespaces", start.Name.Local, attribute.Name.Local)
		}
		e.add(key, attribute.Value)
	}
	return nil
}
