package format

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const xmlWhitespace = " \t\r\n"

var (
	xmlDeclaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([^"']+)`)
	// Entities and default attributes change what a document says, and encoding/xml applies neither.
	doctypeContent     = regexp.MustCompile(`<!ENTITY|<!ATTLIST[^>]*["']`)
	surrogateReference = regexp.MustCompile(`&#(x0*[dD][89a-fA-F][[:xdigit:]]{2}|0*5[5-7]\d{3});`)
)

// charsetOfXML reads the declaration, as appendix F of the XML standard describes.
func charsetOfXML(body []byte) Charset {
	switch {
	case hasPrefix(body, "<\x00"):
		return "UTF-16LE"
	case hasPrefix(body, "\x00<"):
		return "UTF-16BE"
	}
	declaration := xmlDeclaration.FindSubmatch(body[:min(len(body), 1024)])
	if declaration == nil {
		return ""
	}
	// It was legible as ASCII, so this is not UTF-16: .NET declares that of any string, however it is then sent.
	if name := strings.ToLower(string(declaration[1])); strings.HasPrefix(name, "utf-16") || name == "unicode" {
		return "UTF-8"
	}
	return Charset(declaration[1])
}

// xmlTokens adds to encoding/xml the limits, and the rules of XML that it does not enforce.
type xmlTokens struct {
	text    []byte
	decoder *xml.Decoder
	guard   widthGuard
	depth   int
	// start and end are the place of the last token in text.
	start, end int
}

func newXMLTokens(text []byte) *xmlTokens {
	t := &xmlTokens{text: text, guard: widthGuard{unread: text, mark: []byte("=")}}
	t.decoder = xml.NewDecoder(&t.guard)
	t.decoder.CharsetReader = func(_ string, alreadyUTF8 io.Reader) (io.Reader, error) { return alreadyUTF8, nil }
	return t
}

// document calls read, which must consume the root element, and checks what surrounds it.
func (t *xmlTokens) document(read func(root xml.StartElement) error) error {
	for hasRoot := false; ; {
		token, err := t.next()
		switch token := token.(type) {
		case xml.StartElement:
			if hasRoot {
				err = errors.New("there is a second root element; wrap them all in one, and set split to make a document of each")
			} else {
				hasRoot, err = true, read(token)
			}
		case xml.CharData:
			if !isXMLWhitespace(token) {
				err = errors.New("not XML: there is text outside the root element")
			}
		}
		switch {
		case errors.Is(err, io.EOF) && hasRoot:
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the body is empty or has no root element, which is not XML")
		case err != nil:
			return atLine(1+lineBreaks(withLineFeeds(t.text[:t.end])), err)
		}
	}
}

func (t *xmlTokens) next() (xml.Token, error) {
	t.guard.seen = 0
	token, err := t.decoder.Token()
	t.start, t.end = t.end, int(t.decoder.InputOffset())
	if err == nil {
		err = t.check(token)
	} else if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		err = fmt.Errorf("not XML: %.200s", syntax.Msg)
	}
	if err != nil {
		return nil, err
	}
	return token, nil
}

func (t *xmlTokens) check(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		t.depth++
		if t.depth > maxDepth {
			return fmt.Errorf("the XML is %w", errTooDeep)
		}
		seen := map[xml.Name]bool{}
		for _, attribute := range token.Attr {
			if seen[attribute.Name] {
				return fmt.Errorf("not XML: <%s> has the attribute %s twice", token.Name.Local, attribute.Name.Local)
			}
			seen[attribute.Name] = true
		}
		if slices.ContainsFunc(token.Attr, func(a xml.Attr) bool { return strings.Contains(a.Value, "\uFFFD") }) {
			return t.checkReferences()
		}
	case xml.EndElement:
		t.depth--
	case xml.CharData:
		if bytes.Contains(token, []byte("\uFFFD")) {
			return t.checkReferences()
		}
	case xml.Directive:
		if doctypeContent.Match(token) {
			return errors.New("the DOCTYPE declares entities or default attributes, which are never expanded or fetched; send the document with its values written out")
		}
	}
	return nil
}

// checkReferences finds the references to surrogates that encoding/xml reads as U+FFFD.
func (t *xmlTokens) checkReferences() error {
	if reference := surrogateReference.Find(t.text[t.start:t.end]); reference != nil {
		return fmt.Errorf("not XML: %.20s is half of a character", reference)
	}
	return nil
}

// skip consumes the rest of the element that has just started.
func (t *xmlTokens) skip() error {
	for depth := t.depth; t.depth >= depth; {
		if _, err := t.next(); err != nil {
			return err
		}
	}
	return nil
}

func isXMLWhitespace(text []byte) bool { return len(bytes.TrimLeft(text, xmlWhitespace)) == 0 }

// declaresNamespace returns the attribute's name as it is written, if it is xmlns or xmlns:prefix.
func declaresNamespace(attribute xml.Attr) (name string, ok bool) {
	if attribute.Name.Space == "xmlns" {
		return "xmlns:" + attribute.Name.Local, true
	}
	return "xmlns", attribute.Name == xml.Name{Local: "xmlns"}
}
