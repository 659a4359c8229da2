package format

import (
	"bytes"
	"fmt"

	"bitween/internal/exchange"

	"github.com/itchyny/gojq"
)

// textFormat reads a body as one string.
type textFormat struct{ charset Charset }

func (textFormat) ContentType() string { return "text/plain; charset=utf-8" }

func (f textFormat) Check(message *exchange.Message) error {
	_, err := readText(message, f.charset, nil)
	return err
}

func (f textFormat) Decode(message *exchange.Message) (any, error) {
	text, err := readText(message, f.charset, nil)
	return string(text), err
}

func (f textFormat) Split(message *exchange.Message, _ Split) ([]exchange.File, error) {
	text, err := readText(message, f.charset, nil)
	if err != nil {
		return nil, err
	}
	found := parts{contentType: f.ContentType()}
	for number, line := range filledLines(text) {
		if err := found.add(line); err != nil {
			return nil, atLine(number, err)
		}
	}
	return found.files, nil
}

func (textFormat) Encode(value any) ([]byte, error) {
	text, ok := value.(string)
	if !ok {
		return nil, fmt.Errorf("text output needs a string, but got %s", gojq.TypeOf(value))
	}
	return []byte(text), nil
}

// scalarText writes a value for a format that has only text. Null is empty.
func scalarText(value any) (text string, isScalar bool) {
	switch value := value.(type) {
	case nil:
		return "", true
	case string:
		return value, true
	case []any, map[string]any:
		return "", false
	}
	encoded, _ := gojq.Marshal(value) // never fails
	if bytes.Equal(encoded, []byte("null")) {
		return "", true // NaN
	}
	return string(encoded), true
}
