package format

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"bitween/internal/exchange"
)

// Picker is a Reader that can leave out what nothing reads, which is most of the cost of decoding.
type Picker interface {
	// Pick fails where Decode does, and gives at least the wanted fields.
	Pick(message *exchange.Message, wanted *Fields) (Value, error)
}

type picker struct {
	jsontext.Decoder
	text   bytes.Buffer
	places []place
	wholes []any
}

// mostPlacesKept stops a pooled picker from holding on to what one huge document needed.
const mostPlacesKept = 1 << 16

var pickers = sync.Pool{New: func() any { return new(picker) }}

func (f jsonFormat) Pick(message *exchange.Message, wanted *Fields) (Value, error) {
	if wanted.whole {
		value, err := f.Decode(message)
		return Decoded(value), err
	}
	text, err := f.text(message)
	if err != nil {
		return Value{}, err
	}
	p := pickers.Get().(*picker)
	defer pickers.Put(p)
	p.start(text)
	defer p.start(nil)
	err = p.pick(Name{}, wanted)
	if _, rest := p.ReadToken(); err != nil || !errors.Is(rest, io.EOF) || isTooDeep(text) {
		return Value{}, explainJSON(text, 1)
	}
	return (&outline{text, slices.Clone(p.places), p.wholes}).valueAt(0), nil
}

func (p *picker) start(text []byte) {
	p.text = *bytes.NewBuffer(text) // which the decoder reads in place
	p.Reset(&p.text, likeDecode...)
	p.places, p.wholes = p.places[:0], nil
	if cap(p.places) > mostPlacesKept {
		p.places = nil
	}
}

// pick keeps whole a value that is not of the kind wanted, since an error will quote it.
func (p *picker) pick(name Name, wanted *Fields) (err error) {
	at, found := len(p.places), place{name: name}
	p.places = append(p.places, found)
	switch {
	case !wanted.whole && wanted.each == nil && p.PeekKind() == '{':
		found.kind, err = objectPlace, p.pickFields(wanted)
	case wanted.each != nil && wanted.named == nil && p.PeekKind() == '[':
		found.kind, err = listPlace, p.pickItems(wanted.each)
	default:
		err = p.keep(&found)
	}
	found.next = uint32(len(p.places))
	p.places[at] = found
	return err
}

func (p *picker) keep(found *place) error {
	raw, err := p.ReadValue()
	if err != nil {
		return err
	}
	if raw[0] != '{' && raw[0] != '[' {
		found.to = uint32(p.InputOffset())
		found.from = found.to - uint32(len(raw))
		return nil
	}
	found.kind, found.from = wholePlace, uint32(len(p.wholes))
	p.wholes = append(p.wholes, nil)
	return jsonDecoder.Unmarshal(raw, &p.wholes[found.from])
}

func (p *picker) pickFields(wanted *Fields) error {
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != '}' {
		var name jsontext.Value
		if name, err = p.ReadValue(); err != nil {
			return err
		}
		if field, isWanted := wanted.named[string(unquoted(name))]; isWanted {
			err = p.pick(field.name, field.Fields)
		} else {
			_, err = p.ReadValue()
		}
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}

func (p *picker) pickItems(wanted *Fields) error {
	_, err := p.ReadToken()
	for err == nil && p.PeekKind() != ']' {
		err = p.pick(Name{}, wanted)
	}
	if err == nil {
		_, err = p.ReadToken()
	}
	return err
}
