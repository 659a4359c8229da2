package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"bitween/internal/exchange"

	"github.com/bytedance/sonic"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/itchyny/gojq"
)

// maxJSONDepth is sonic's limit on nesting.
const maxJSONDepth = 4096

var jsonDecoder = sonic.Config{UseNumber: true, ValidateString: true}.Froze()

// sonic's own validator passes bad escapes, so Check uses another, set to accept what Decode does.
var likeDecode = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

type jsonFormat struct{}

func (jsonFormat) ContentType() string { return "application/json" }

func (jsonFormat) Check(message *exchange.Message) error {
	text, err := asText(message.Body)
	if err == nil && !jsontext.Value(text).IsValid(likeDecode...) {
		return explainJSON(text)
	}
	return err
}

func (jsonFormat) Decode(message *exchange.Message) (any, error) {
	text, err := asText(message.Body)
	if err != nil {
		return nil, err
	}
	var value any
	if jsonDecoder.Unmarshal(text, &value) != nil {
		return nil, explainJSON(text)
	}
	return value, nil
}

func (jsonFormat) Encode(value any) ([]byte, error) { return gojq.Marshal(value) }

// explainJSON asks the standard library, whose errors are clearer than sonic's
// and do not quote the body.
func explainJSON(text []byte) error {
	if len(bytes.TrimSpace(text)) == 0 {
		return errors.New("the body is empty, which is not JSON")
	}
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok {
		return fmt.Errorf("the JSON is nested more than %d deep", maxJSONDepth)
	}
	before := text[:max(syntax.Offset-1, 0)]
	line := bytes.Count(before, []byte("\n")) + 1
	column := len(before) - bytes.LastIndexByte(before, '\n')
	return fmt.Errorf("not JSON: line %d, column %d: %w", line, column, syntax)
}
