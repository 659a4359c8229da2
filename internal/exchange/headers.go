package exchange

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Headers keep the type that each value came with, because a consumer that
// expects a 32-bit integer or bytes breaks on anything else. A value is nil,
// a bool, a string, one of headerTypes, or a []any of such values.
type Headers map[string]any

// headerTypes are those that JSON cannot tell apart. Each is stored as {"name": value}.
var headerTypes = map[string]reflect.Type{
	"int8": reflect.TypeFor[int8](), "int16": reflect.TypeFor[int16](),
	"int32": reflect.TypeFor[int32](), "int64": reflect.TypeFor[int64](),
	"uint8": reflect.TypeFor[uint8](), "uint16": reflect.TypeFor[uint16](), "uint32": reflect.TypeFor[uint32](),
	"float32": reflect.TypeFor[float32](), "float64": reflect.TypeFor[float64](),
	"decimal": reflect.TypeFor[json.Number](), "bytes": reflect.TypeFor[[]byte](),
	"time": reflect.TypeFor[time.Time](), "table": reflect.TypeFor[Headers](), "string": reflect.TypeFor[rawString](),
}

// rawString is a string that is not UTF-8, on its way through the store.
type rawString []byte

var headerTypeNames = func() map[reflect.Type]string {
	names := make(map[reflect.Type]string, len(headerTypes))
	for name, t := range headerTypes {
		names[t] = name
	}
	return names
}()

// Set adds a header, unless it carries a credential: those are never stored or forwarded.
func (h *Headers) Set(name string, value any) {
	switch strings.ToLower(name) {
	case "authorization", "proxy-authorization", "cookie", "x-api-key":
		return
	}
	if *h == nil {
		*h = Headers{}
	}
	(*h)[name] = value
}

// MarshalJSON writes the stored form, which keeps types. See Plain for the readable one.
func (h Headers) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 48*len(h)+2), '{')
	for name, value := range h {
		if len(out) > 1 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, name) // It mends a name that is not UTF-8.
		out = appendTagged(append(out, ':'), value)
	}
	return append(out, '}'), nil
}

func appendTagged(out []byte, value any) []byte {
	// The commonest, which every Kafka record has, are written without reflection.
	switch v := value.(type) {
	case string:
		if quoted, err := jsontext.AppendQuote(out, v); err == nil {
			return quoted
		}
	case int32:
		return append(strconv.AppendInt(append(out, `{"int32":`...), int64(v), 10), '}')
	case int64:
		return append(strconv.AppendInt(append(out, `{"int64":`...), v, 10), '}')
	}
	encoded, _ := json.Marshal(tagged(value)) // tagged leaves nothing that can fail.
	return append(out, encoded...)
}

func tagged(value any) any {
	switch v := value.(type) {
	case nil, bool:
		return v
	case string:
		if utf8.ValidString(v) {
			return v
		}
		return tagged(rawString(v))
	case []any:
		return mapItems(v, tagged)
	}
	name, known := headerTypeNames[reflect.TypeOf(value)]
	if !known || !fitsJSON(value) {
		return fmt.Sprint(value)
	}
	return map[string]any{name: value}
}

// fitsJSON is false for the few values that encoding/json refuses.
func fitsJSON(value any) bool {
	switch v := value.(type) {
	case float32:
		return fitsJSON(float64(v))
	case float64:
		return !math.IsNaN(v) && !math.IsInf(v, 0)
	case time.Time:
		return v.Year() >= 0 && v.Year() <= 9999
	}
	return true
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (h *Headers) UnmarshalJSON(data []byte) error {
	var stored map[string]storedValue
	err := json.Unmarshal(data, &stored)
	*h = mapValues(stored, storedValue.unwrap)
	return err
}

type storedValue struct{ value any }

func (s storedValue) unwrap() any {
	if raw, ok := s.value.(rawString); ok {
		return string(raw)
	}
	return s.value
}

func (s *storedValue) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '[':
		var items []storedValue
		err := json.Unmarshal(data, &items)
		s.value = mapItems(items, storedValue.unwrap)
		return err
	case '{':
		var wrapper map[string]json.RawMessage
		if err := json.Unmarshal(data, &wrapper); err != nil {
			return err
		}
		for name, raw := range wrapper {
			if t, known := headerTypes[name]; known {
				target := reflect.New(t)
				err := json.Unmarshal(raw, target.Interface())
				s.value = target.Elem().Interface()
				return err
			}
		}
		return fmt.Errorf("header value of unknown type: %s", data)
	}
	return json.Unmarshal(data, &s.value)
}

// Plain returns the headers as ordinary JSON values, for expressions and people.
func (h Headers) Plain() map[string]any { return mapValues(h, PlainValue) }

// PlainValue turns one header's value into an ordinary JSON value.
func PlainValue(value any) any {
	switch v := value.(type) {
	case nil, bool, string, json.Number:
		return v
	case []byte:
		if utf8.Valid(v) {
			return string(v)
		}
		return base64.StdEncoding.EncodeToString(v)
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case []any:
		return mapItems(v, PlainValue)
	case Headers:
		return v.Plain()
	}
	text := fmt.Sprint(value)
	if _, err := strconv.ParseFloat(text, 64); err != nil || !fitsJSON(value) {
		return text
	}
	return json.Number(text)
}

func mapValues[M ~map[string]V, V any](in M, f func(V) any) map[string]any {
	out := make(map[string]any, len(in))
	for name, value := range in {
		out[name] = f(value)
	}
	return out
}

func mapItems[V any](in []V, f func(V) any) []any {
	out := make([]any, len(in))
	for i, item := range in {
		out[i] = f(item)
	}
	return out
}
