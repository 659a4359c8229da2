package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"bitween/internal/exchange"
)

// Picker is a Reader that can leave out what nothing reads, which is most of the cost of decoding.
type Picker interface {
	// Pick fails where Decode does, and gives at least the wanted fields.
	Pick(message *exchange.Message, wanted *Fields) (any, error)
}

type picker struct {
	jsontext.Decoder
	text bytes.Buffer
}

var pickers = sync.Pool{New: func() any { return new(picker) }}

func (f jsonFormat) Pick(message *exchange.Message, wanted *Fields) (any, error) {
	if wanted.whole {
		return f.Decode(message)
	}
	text, err := f.text(message)
	if err != nil {
		return nil, err
	}
	p := pickers.Get().(*picker)
	defer pickers.Put(p)
	p.start(text)
	defer p.start(nil)
	value, err := p.pick(wanted)
	if _, rest := p.ReadToken(); err != nil || !errors.Is(rest, io.EOF) || isTooDeep(text) {
		return nil, explainJSON(text, 1)
	}
	return value, nil
}

func (p *picker) start(text []byte) {
	p.text = *bytes.NewBuffer(text) // which the decoder reads in place
	p.Reset(&p.text, likeDecode...)
}

// pick keeps whole a value that is not of the kind wanted, since an error will quote it.
func (p *picker) pick(wanted *Fields) (any, error) {
	if !wanted.whole {
		switch kind := p.PeekKind(); {
		case kind == '{' && wanted.each == nil:
			return p.pickObject(wanted)
		case kind == '[' && wanted.each != nil && wanted.named == nil:
			return p.pickList(wanted.each)
		}
	}
	raw, err := p.ReadValue()
	switch {
	case err != nil:
		return nil, err
	case raw.Kind() == '0':
		return json.Number(raw), nil
	case raw.Kind() == '"':
		return string(unquoted(raw)), nil
	}
	var whole any
	err = jsonDecoder.Unmarshal(raw, &whole)
	return whole, err
}

func (p *picker) pickObject(wanted *Fields) (any, error) {
	object := map[string]any{}
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != '}' {
		var name jsontext.Value
		if name, err = p.ReadValue(); err != nil {
			return nil, err
		}
		if field, isWanted := wanted.named[string(unquoted(name))]; isWanted {
			object[field.name], err = p.pick(field.Fields)
		} else {
			_, err = p.ReadValue()
		}
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return object, err
}

func (p *picker) pickList(wanted *Fields) (any, error) {
	list := make([]any, 0, 8)
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != ']' {
		var item any
		item, err = p.pick(wanted)
		list = append(list, item)
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return list, err
}

func unquoted(text jsontext.Value) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	plain, _ := jsontext.AppendUnquote(nil, text) // half a surrogate pair becomes U+FFFD, as in Decode
	return plain
}
