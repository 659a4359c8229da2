package format

import (
	"encoding/base64"
	"fmt"

	"bitween/internal/exchange"

	"github.com/itchyny/gojq"
)

// binaryFormat shows a body to expressions as a base64 string.
type binaryFormat struct{}

func (binaryFormat) ContentType() string { return "application/octet-stream" }

func (binaryFormat) Check(*exchange.Message) error { return nil }

func (binaryFormat) Decode(message *exchange.Message) (any, error) {
	return base64.StdEncoding.EncodeToString(message.Body), nil
}

func (binaryFormat) Encode(value any) ([]byte, error) {
	text, ok := value.(string)
	if !ok {
		return nil, fmt.Errorf("binary output needs a base64 string, but got %s", gojq.TypeOf(value))
	}
	body, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("binary output needs a base64 string: %w", err)
	}
	return body, nil
}

func (binaryFormat) Split(_ *exchange.Message, at Split) ([]exchange.File, error) {
	return nil, at.Fits(Reading{Format: "binary"})
}
