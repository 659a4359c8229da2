// Package format turns bodies into the values that expressions work on, and
// values back into bodies. Numbers keep every digit on the way.
package format

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/itchyny/gojq"
)

// Format reads and writes one kind of body.
type Format interface {
	// Check says why body cannot be decoded. It is cheaper than Decode.
	Check(body []byte) error
	Decode(body []byte) (any, error)
	Encode(value any) ([]byte, error)
	ContentType() string
}

// Named returns the format with the given name. The empty name is JSON.
func Named(name string) Format {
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

func (textFormat) Check(body []byte) error {
	_, err := asText(body)
	return err
}

func (textFormat) Decode(body []byte) (any, error) {
	text, err := asText(body)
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

func (binaryFormat) Check([]byte) error { return nil }

func (binaryFormat) Decode(body []byte) (any, error) {
	return base64.StdEncoding.EncodeToString(body), nil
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
