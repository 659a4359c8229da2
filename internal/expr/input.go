package expr

import (
	"fmt"
	"sync"
	"sync/atomic"

	"bitween/internal/exchange"
	"bitween/internal/format"
)

// Decoder reads the documents of one information type. It learns which fields
// their expressions look at, and decodes only those where the format can.
type Decoder struct {
	format.Reader
	wanted atomic.Pointer[format.Fields]
}

// NewDecoder has learnt nothing yet.
func NewDecoder(reader format.Reader) *Decoder {
	d := &Decoder{Reader: reader}
	d.wanted.Store(nothing)
	return d
}

// failOnPanic keeps one document from taking the process down, as it would again at each redelivery.
func failOnPanic(what string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s crashed: %v", what, cause)
	}
}

// Check is the Reader's, with a panic as an error.
func (d *Decoder) Check(message *exchange.Message) (err error) {
	defer failOnPanic("reading it", &err)
	return d.Reader.Check(message)
}

// Split is the Reader's, with a panic as an error.
func (d *Decoder) Split(message *exchange.Message, at format.Split) (parts []exchange.File, err error) {
	defer failOnPanic("splitting it", &err)
	return d.Reader.Split(message, at)
}

// decode gives at least the fields that are needed, and says which it has given.
func (d *Decoder) decode(message *exchange.Message, needed *format.Fields) (value format.Value, given *format.Fields, err error) {
	defer failOnPanic("reading it", &err)
	picker, picks := d.Reader.(format.Picker)
	if !picks {
		whole, err := d.Decode(message)
		return format.Decoded(whole), format.Everything, err
	}
	known := d.wanted.Load()
	given = known.With(needed)
	if given != known {
		d.wanted.CompareAndSwap(known, given) // if another was first, a later document teaches it again
	}
	value, err = picker.Pick(message, given)
	return value, given, err
}

// input is a decoded body, which all the subscriptions that read it share.
type input struct {
	decoder *Decoder
	mu      sync.Mutex
	value   format.Value
	// has is nil until it is decoded.
	has *format.Fields
	err error
}

// need is what an expression reads, with the last Fields that was found to cover it.
type need struct {
	fields    *format.Fields
	coveredBy atomic.Pointer[format.Fields]
}

func (in *input) read(message *exchange.Message, n *need) (format.Value, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.err != nil || in.has != nil && in.has == n.coveredBy.Load() {
		return in.value, in.err
	}
	if in.has == nil || in.has.With(n.fields) != in.has {
		// It only grows, since another subscription may be about to use what it has.
		in.value, in.has, in.err = in.decoder.decode(message, n.fields.With(in.has))
	}
	n.coveredBy.Store(in.has)
	return in.value, in.err
}

// decoded is what has been read, in the form that jq's machine takes.
func (in *input) decoded() any {
	in.mu.Lock()
	defer in.mu.Unlock()
	value := in.value.Decode()
	in.value = format.Decoded(value)
	return value
}
