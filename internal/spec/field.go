// Package spec reads settings by the tags of the struct that declares them, so
// that one declaration gives validation, defaults, redaction and reference docs.
//
//	json      the name
//	doc       one sentence for users
//	default   the value when left out
//	required  "true" if it cannot be left out or empty
//	enum      the allowed values, comma-separated
//	min, max  the bounds, written like a value
//	secret    "true" hides the value; "url" hides its credentials, query values and a token in its path
//	host      "true" if the value chooses who receives the secrets; implied by secret:"url"
//	multiline "true" if a form should give it several lines
//	label     "true" if the value tells where a delivery goes
package spec

import (
	"encoding"
	"reflect"
	"strings"
)

// Field is one declared setting.
type Field struct {
	Name string
	Type reflect.Type
	Tag  reflect.StructTag

	index []int
}

// Fields lists a struct type's settings in order, with those of embedded structs.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for _, f := range reflect.VisibleFields(indirect(t)) {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, Field{Name: name, Type: f.Type, Tag: f.Tag, index: f.Index})
		}
	}
	return fields
}

// Required reports whether the setting must be given.
func (f Field) Required() bool { return f.Tag.Get("required") == "true" }

// IsGroup reports whether the setting is made of further settings.
func (f Field) IsGroup() bool {
	t := indirect(f.Type)
	return t.Kind() == reflect.Struct && !isText(t) && !reflect.PointerTo(t).Implements(reflect.TypeFor[ValueDecoder]())
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}
