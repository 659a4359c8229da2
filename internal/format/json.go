package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"bitween/internal/exchange"

	"github.com/bytedance/sonic"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/itchyny/gojq"
)

var jsonDecoder = sonic.Config{UseNumber: true, ValidateString: true}.Froze()

// sonic's own validator passes bad escapes, so Check uses another, set to accept what Decode does.
var likeDecode = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

type jsonFormat struct{ charset Charset }

func (jsonFormat) ContentType() string { return "application/json" }

func (f jsonFormat) Check(message *exchange.Message) error {
	text, err := f.text(message)
	if err != nil {
		return err
	}
	return checkJSON(text, 1)
}

func (f jsonFormat) Decode(message *exchange.Message) (any, error) {
	text, err := f.text(message)
	if err != nil {
		return nil, err
	}
	var value any
	if jsonDecoder.Unmarshal(text, &value) != nil {
		return nil, explainJSON(text, 1)
	}
	return value, nil
}

func (jsonFormat) Encode(value any) ([]byte, error) { return gojq.Marshal(value) }

// text counts the values of a compressed body, whose size says little about the memory that it will take.
func (f jsonFormat) text(message *exchange.Message) ([]byte, error) {
	text, err := readText(message, f.charset, nil)
	if err != nil || message.ContentEncoding == "" || len(text) <= max(maxObjects, 2*len(message.Body)) {
		return text, err
	}
	var spent budget
	for kind := range jsonTokens(text) {
		switch kind {
		case '{', '[':
			err = spent.add(1, 0)
		case '"', '0', 't', 'f', 'n':
			err = spent.add(0, 1)
		}
		if err != nil {
			return nil, err
		}
	}
	return text, nil
}

func checkJSON(text []byte, firstLine int) error {
	if !jsontext.Value(text).IsValid(likeDecode...) || isTooDeep(text) {
		return explainJSON(text, firstLine)
	}
	return nil
}

// isTooDeep covers the gap between sonic's limit and the validator's higher one.
func isTooDeep(text []byte) bool {
	if len(text) <= 2*maxDepth || bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) <= maxDepth {
		return false
	}
	for _, depth := range jsonTokens(text) {
		if depth > maxDepth {
			return true
		}
	}
	return false
}

// jsonTokens gives each token's kind and depth, up to the first error.
func jsonTokens(text []byte) iter.Seq2[jsontext.Kind, int] {
	return func(yield func(jsontext.Kind, int) bool) {
		decoder := jsontext.NewDecoder(bytes.NewBuffer(text), likeDecode...)
		for {
			token, err := decoder.ReadToken()
			if err != nil || !yield(token.Kind(), decoder.StackDepth()) {
				return
			}
		}
	}
}

// explainJSON asks the standard library, whose errors are clearer than sonic's
// and do not quote the body.
func explainJSON(text []byte, firstLine int) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("the body is empty, which is not JSON")
	}
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok {
		return fmt.Errorf("the JSON that starts on line %d is %w", firstLine, errTooDeep)
	}
	before := text[:max(syntax.Offset-1, 0)]
	line := firstLine + lineBreaks(before)
	column := len(before) - bytes.LastIndexByte(before, '\n')
	return fmt.Errorf("not JSON: line %d, column %d: %w", line, column, syntax)
}
