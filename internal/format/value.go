package format

import (
	"bytes"
	"encoding/json"
	"unique"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is a decoded value, or one that is still only a place in a JSON text.
// Walking the second kind allocates nothing. The zero Value is null.
type Value struct {
	decoded any
	outline *outline
	at      uint32
}

// Decoded wraps what a Reader's Decode gives.
func Decoded(value any) Value { return Value{decoded: value} }

// Name is a field's name, made ready for comparing.
type Name = unique.Handle[string]

// outline says where the wanted parts of a JSON text lie.
type outline struct {
	text []byte
	// places are in the order of the text, so an object or list is followed by its contents.
	places []place
	// wholes are the objects and lists of which everything is wanted.
	wholes []any
}

type place struct {
	name Name
	// next is the first place past this one's contents.
	next uint32
	// from and to bound a scalar in the text. For a whole, from counts the wholes before it.
	from, to uint32
	kind     placeKind
}

type placeKind uint8

const (
	scalarPlace placeKind = iota
	objectPlace
	listPlace
	wholePlace
)

func (o *outline) valueAt(at uint32) Value {
	if p := &o.places[at]; p.kind == wholePlace {
		return Decoded(o.wholes[p.from])
	}
	return Value{outline: o, at: at}
}

// Field is jq's .name. It reports false unless v is an object or null.
func (v Value) Field(name Name) (field Value, ok bool) {
	if v.outline == nil {
		object, isObject := v.decoded.(map[string]any)
		return Decoded(object[name.Value()]), isObject || v.decoded == nil
	}
	places := v.outline.places
	if places[v.at].kind != objectPlace {
		return Value{}, string(v.Spelling()) == "null"
	}
	for at := v.at + 1; at < places[v.at].next; at = places[at].next {
		if places[at].name == name { // of two with one name, the last counts
			field = v.outline.valueAt(at)
		}
	}
	return field, true
}

// AllItems reports whether v is a list, and visit has accepted each of its items.
func (v Value) AllItems(visit func(Value) bool) bool {
	if v.outline == nil {
		items, ok := v.decoded.([]any)
		for i := 0; i < len(items) && ok; i++ {
			ok = visit(Decoded(items[i]))
		}
		return ok
	}
	places := v.outline.places
	ok := places[v.at].kind == listPlace
	for at := v.at + 1; at < places[v.at].next && ok; at = places[at].next {
		ok = visit(v.outline.valueAt(at))
	}
	return ok
}

// Spelling is the JSON text of a scalar that is not yet decoded, and otherwise empty.
func (v Value) Spelling() []byte {
	if v.outline == nil {
		return nil
	}
	p := &v.outline.places[v.at]
	return v.outline.text[p.from:p.to]
}

// Decode gives the value as jq takes it.
func (v Value) Decode() any {
	if v.outline == nil {
		return v.decoded
	}
	switch places := v.outline.places; places[v.at].kind {
	case objectPlace:
		object := map[string]any{}
		for at := v.at + 1; at < places[v.at].next; at = places[at].next {
			object[places[at].name.Value()] = v.outline.valueAt(at).Decode()
		}
		return object
	case listPlace:
		list := make([]any, 0, 8)
		v.AllItems(func(item Value) bool {
			list = append(list, item.Decode())
			return true
		})
		return list
	default:
		return decodeScalar(v.Spelling())
	}
}

func decodeScalar(spelling []byte) any {
	switch spelling[0] {
	case '"':
		return string(unquoted(spelling))
	case 't', 'f':
		return spelling[0] == 't'
	case 'n':
		return nil
	}
	return json.Number(spelling)
}

func unquoted(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	plain, _ := jsontext.AppendUnquote(nil, text) // half a surrogate pair becomes U+FFFD, as in Decode
	return plain
}
