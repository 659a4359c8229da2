package format

import (
	"bytes"
	"errors"
	"fmt"

	"bitween/internal/exchange"

	"github.com/go-json-experiment/json/jsontext"
)

func (f jsonFormat) Split(message *exchange.Message, at Split) ([]exchange.File, error) {
	text, err := readText(message, f.charset, nil)
	if err != nil {
		return nil, err
	}
	found := parts{contentType: f.ContentType()}
	if f.charset != "" {
		found.contentType += "; charset=utf-8" // or the setting would be applied again
	}
	if path, isPath := at.path(); isPath {
		err = splitJSONList(text, path, &found)
	} else {
		err = splitJSONLines(text, &found)
	}
	if err != nil {
		return nil, err
	}
	return found.files, nil
}

func splitJSONLines(text []byte, found *parts) error {
	for number, line := range filledLines(text) {
		if err := checkJSON(line, number); err != nil {
			if checkJSON(text, 1) == nil {
				return atLine(number, errors.New("this is one JSON value over several lines, not JSON Lines; set split to the path of its list, such as .[]"))
			}
			return err
		}
		if err := found.add(bytes.TrimSpace(line)); err != nil {
			return atLine(number, err)
		}
	}
	return nil
}

func splitJSONList(text []byte, path []string, found *parts) error {
	if err := checkJSON(text, 1); err != nil {
		return err
	}
	list := jsonSpan{text, 0, len(text)}
	for i, name := range path {
		members, err := list.members(name)
		if err != nil {
			return err
		}
		switch len(members) {
		case 0:
			return atLine(list.line(), fmt.Errorf("there is no %s to split; check split", showPath(path[:i+1])))
		case 1:
			list = members[0]
		default:
			return atLine(members[1].line(), fmt.Errorf("%s occurs twice, so it is unclear which to split", showPath(path[:i+1])))
		}
	}
	decoder, isList := list.open('[')
	if !isList {
		return atLine(list.line(), fmt.Errorf("%s is not a list; check split", showPath(path)))
	}
	for decoder.PeekKind() != ']' {
		item, err := list.next(decoder)
		if err == nil {
			err = found.add(text[item.start:item.end])
		}
		if err != nil {
			return atLine(item.line(), err)
		}
	}
	return nil
}

// jsonSpan is the place of one value in a valid text.
type jsonSpan struct {
	text       []byte
	start, end int
}

func (s jsonSpan) line() int { return 1 + lineBreaks(s.text[:s.start]) }

// open steps into the value, and reports whether it is of that kind.
func (s jsonSpan) open(kind jsontext.Kind) (*jsontext.Decoder, bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(s.text[s.start:s.end]), likeDecode...)
	token, err := decoder.ReadToken()
	return decoder, err == nil && token.Kind() == kind
}

func (s jsonSpan) next(opened *jsontext.Decoder) (jsonSpan, error) {
	value, err := opened.ReadValue()
	end := s.start + int(opened.InputOffset())
	return jsonSpan{s.text, end - len(value), end}, err
}

// members returns an object's first two values of that name.
func (s jsonSpan) members(name string) ([]jsonSpan, error) {
	var found []jsonSpan
	decoder, isObject := s.open('{')
	for isObject && len(found) < 2 && decoder.PeekKind() != '}' {
		key, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		wanted := key.String() == name
		value, err := s.next(decoder)
		if err != nil {
			return nil, err
		}
		if wanted {
			found = append(found, value)
		}
	}
	return found, nil
}
