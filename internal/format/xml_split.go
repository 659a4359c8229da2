package format

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bitween/internal/exchange"
)

func (r *xmlReader) Split(message *exchange.Message, at Split) ([]exchange.File, error) {
	decoder, err := r.open(message)
	if err != nil {
		return nil, err
	}
	s := xmlSplitter{xmlDecoder: decoder, found: parts{contentType: xmlContentType}}
	s.path, _ = at.path()
	err = s.document(func(root xml.StartElement) error {
		if key := r.key(root.Name); key != s.path[0] {
			return fmt.Errorf("the root element is %s, so there is no %s to split; check split", key, showPath(s.path))
		}
		if err := s.follow(root, nil); err != nil {
			return err
		}
		if s.reached < len(s.path)-1 {
			return fmt.Errorf("there is no %s to split; check split", showPath(s.path[:s.reached+1]))
		}
		if s.reached < len(s.path) && s.lookalike != "" {
			return fmt.Errorf("there is no %s to split, but there is %s; check split", showPath(s.path), showPath(append(s.path[:s.reached:s.reached], s.lookalike)))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s.found.files, nil
}

// checkListsOfParts refuses a list that is declared only from the message's root, since no part has that path.
func checkListsOfParts(lists []ElementPath, split []string) error {
	for _, list := range lists {
		names := list.names()
		if len(names) <= len(split) || !slices.Equal(names[:len(split)], split) {
			continue
		}
		inPart := names[len(split)-1:]
		if !slices.ContainsFunc(lists, func(other ElementPath) bool { return slices.Equal(other.names(), inPart) }) {
			return fmt.Errorf("a part starts at its own element, so xml.lists needs %s for %s", showPath(inPart), list)
		}
	}
	return nil
}

type xmlSplitter struct {
	*xmlDecoder
	path []string
	// reached is how many names of the path have been met.
	reached int
	found   parts
	// lookalike is an element that stands where the parts should, and repeats or has their name in another case.
	lookalike string
}

// follow consumes an element that is on the path. inherited holds the
// namespace declarations of its ancestors, outermost first.
func (s *xmlSplitter) follow(start xml.StartElement, inherited []map[string]string) error {
	depth := s.depth
	s.reached = max(s.reached, depth)
	if depth == len(s.path) {
		return s.cut(start, inherited)
	}
	inherited = append(inherited, namespacesOf(start))
	var sibling xml.Name
	var skipped string
	for s.depth >= depth {
		token, err := s.next()
		if child, ok := token.(xml.StartElement); ok {
			switch key := s.key(child.Name); {
			case key != s.path[depth]:
				if depth == len(s.path)-1 && (key == skipped || strings.EqualFold(key, s.path[depth])) {
					s.lookalike = key
				}
				skipped, err = key, s.skip()
			case sibling.Local != "" && sibling != child.Name:
				err = errNamespaceClash(child.Name, sibling.Space)
			default:
				sibling, err = child.Name, s.follow(child, inherited)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cut makes a part of an element, once it is known to decode.
func (s *xmlSplitter) cut(start xml.StartElement, inherited []map[string]string) error {
	from := s.start
	s.spent = budget{}
	if _, err := s.element(start, s.shape.child(s.key(start.Name))); err != nil {
		return err
	}
	written := s.text[from:s.end]
	missing := map[string]string{}
	for _, declarations := range inherited {
		maps.Copy(missing, declarations)
	}
	for name := range namespacesOf(start) {
		delete(missing, name)
	}
	if len(missing) == 0 {
		return s.found.add(written)
	}
	nameEnd := bytes.IndexAny(written, xmlWhitespace+"/>")
	var part bytes.Buffer
	part.Write(written[:nameEnd])
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		writeAttribute(&part, name, missing[name])
	}
	part.Write(written[nameEnd:])
	return s.found.add(part.Bytes())
}

func namespacesOf(element xml.StartElement) map[string]string {
	declarations := map[string]string{}
	for _, attribute := range element.Attr {
		if name, ok := declaresNamespace(attribute); ok {
			declarations[name] = attribute.Value
		}
	}
	return declarations
}
