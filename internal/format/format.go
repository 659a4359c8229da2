// Package format turns bodies into the values that expressions work on, and
// values back into bodies. Numbers keep every digit on the way.
package format

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"bitween/internal/exchange"

	"github.com/itchyny/gojq"
)

// Reading says how an information type's bodies are read.
type Reading struct {
	Format string `json:"format" required:"false" default:"json" enum:"json,text,binary" doc:"How a body is read."`
}

// Writing says how a mapping's result is written.
type Writing struct {
	Format string `json:"format,omitempty" enum:"json,text,binary" doc:"How the mapping's result is written. Left out, as JSON."`
}

// Reader reads one kind of body.
type Reader interface {
	// Check says why a message cannot be decoded. It may be cheaper than Decode.
	Check(message *exchange.Message) error
	Decode(message *exchange.Message) (any, error)
	// Split cuts a message into parts, each of which Decode reads.
	Split(message *exchange.Message, at Split) ([]exchange.File, error)
	ContentType() string
}

// Writer writes one kind of body.
type Writer interface {
	Encode(value any) ([]byte, error)
	ContentType() string
}

// Reader returns the reader for these settings. The zero Reading reads JSON.
func (r Reading) Reader() Reader { return named(r.Format) }

// Writer returns the writer for these settings. The zero Writing writes JSON.
func (w Writing) Writer() Writer { return named(w.Format) }

func named(name string) interface {
	Reader
	Writer
} {
	switch name {
	case "text":
		return textFormat{}
	case "binary":
		return binaryFormat{}
	default:
		return jsonFormat{}
	}
}

// textFormat reads a body as one string.
type textFormat struct{}

func (textFormat) ContentType() string { return "text/plain; charset=utf-8" }

func (textFormat) Check(message *exchange.Message) error {
	_, err := asText(message.Body)
	return err
}

func (textFormat) Decode(message *exchange.Message) (any, error) {
	text, err := asText(message.Body)
	return string(text), err
}

func (textFormat) Encode(value any) ([]byte, error) {
	text, ok := value.(string)
	if !ok {
		return nil, fmt.Errorf("text output needs a string, but got %s", gojq.TypeOf(value))
	}
	return []byte(text), nil
}

// asText returns body without the byte order mark that .NET and Notepad write.
func asText(body []byte) ([]byte, error) {
	if !utf8.Valid(body) {
		return nil, errors.New("the body is not UTF-8 text")
	}
	return bytes.TrimPrefix(body, []byte("\uFEFF")), nil
}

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
