package spec

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"bitween/internal/expr"
)

// Checker is a settings struct with rules that its tags cannot express. Check
// runs once every field has been read without a problem.
type Checker interface {
	Check() Problems
}

// ValueDecoder is a setting that can be written in several forms.
type ValueDecoder interface {
	DecodeValue(value any) Problems
}

// Decode reads a tree of JSON values, with json.Number for numbers, into the
// struct that target points to. Any scalar may be given as a string, since
// that is all an environment variable can be.
func Decode(value, target any) Problems {
	var d decoder
	d.into(reflect.ValueOf(target).Elem(), value, "", "")
	return d.problems
}

type decoder struct {
	problems Problems
}

func (d *decoder) into(target reflect.Value, value any, path string, tag reflect.StructTag) {
	kind := target.Kind()
	switch own, decodesItself := target.Addr().Interface().(ValueDecoder); {
	case decodesItself:
		d.problems.Nest(path, own.DecodeValue(value))
	case kind == reflect.Interface:
		if value != nil {
			target.Set(reflect.ValueOf(value))
		}
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.into(target.Elem(), value, path, tag)
	case kind == reflect.Slice:
		d.intoList(target, value, path, tag)
	case kind == reflect.Map:
		d.intoMap(target, value, path, tag)
	case kind == reflect.Struct && !isText(target.Type()):
		d.intoStruct(target, value, path)
	default:
		if err := setScalar(target, value, tag); err != nil {
			d.problems.Add(path, "%s", err)
		}
	}
}

// intoList takes a lone value as a list of one.
func (d *decoder) intoList(target reflect.Value, value any, path string, tag reflect.StructTag) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
	for i, item := range items {
		d.into(target.Index(i), item, fmt.Sprintf("%s[%d]", path, i), tag)
	}
}

func (d *decoder) intoMap(target reflect.Value, value any, path string, tag reflect.StructTag) {
	entries, ok := d.entries(value, path)
	if !ok {
		return
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		item := reflect.New(target.Type().Elem()).Elem()
		d.into(item, entries[name], Join(path, name), tag)
		target.SetMapIndex(reflect.ValueOf(name), item)
	}
}

func (d *decoder) intoStruct(target reflect.Value, value any, path string) {
	entries, ok := d.entries(value, path)
	if !ok {
		return
	}
	before := len(d.problems)
	fields := Fields(target.Type())
	misspelt := d.reportUnknown(entries, fields, path)
	for _, field := range fields {
		given, fieldPath := entries[field.Name], Join(path, field.Name)
		if fallback, has := field.Tag.Lookup("default"); given == nil && has {
			given = fallback
		}
		_, written := entries[field.Name]
		switch list, isList := given.([]any); {
		case field.Required() && (given == nil || given == "" || isList && len(list) == 0):
			if !misspelt[Suggest(field.Name, []string{field.Name})] {
				d.problems.Add(fieldPath, "is required. %s", field.Tag.Get("doc"))
			}
		case given == "" && field.Tag.Get("secret") == "true":
			d.problems.Add(fieldPath, "is empty; check the environment variable that it comes from, or leave it out")
		case given != nil,
			field.IsGroup() && field.Type.Kind() != reflect.Pointer, // for its defaults
			written && field.Type.Kind() == reflect.Pointer:         // an empty `when:` or `delivery:` is a slip
			d.into(target.FieldByIndex(field.index), given, fieldPath, field.Tag)
		}
	}
	if checker, ok := target.Addr().Interface().(Checker); ok && len(d.problems) == before {
		d.problems.Nest(path, checker.Check())
	}
}

// reportUnknown returns the suggestions that it made, so that a misspelt
// field is not reported again as missing.
func (d *decoder) reportUnknown(entries map[string]any, fields []Field, path string) map[string]bool {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	suggestions := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if !slices.Contains(names, name) {
			suggestion := Suggest(name, names)
			suggestions[suggestion] = true
			d.problems.Add(Join(path, name), "unknown field; %s", suggestion)
		}
	}
	return suggestions
}

func (d *decoder) entries(value any, path string) (map[string]any, bool) {
	entries, ok := value.(map[string]any)
	if !ok && value != nil {
		d.problems.Add(path, "must be a set of name: value pairs, not %s", describe(value))
		return nil, false
	}
	return entries, true
}

func setScalar(target reflect.Value, value any, tag reflect.StructTag) error {
	switch value.(type) {
	case string, json.Number, bool:
	case nil:
		return errors.New("has no value")
	default:
		return fmt.Errorf("must be a single value, not %s; put an expression that starts with { or [ in quotes", describe(value))
	}
	text := fmt.Sprint(value)
	if enum := tag.Get("enum"); enum != "" {
		choices := strings.Split(enum, ",")
		chosen := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
		if chosen < 0 {
			return fmt.Errorf("%q is not allowed; %s", text, Suggest(text, choices))
		}
		text = choices[chosen]
	}
	if err := parseScalar(target, text); err != nil {
		return err
	}
	secret := tag.Get("secret")
	if template, ok := target.Addr().Interface().(*expr.Template); ok && (secret == "true" || secret == "url" && splitURL(text).redacted().hasHidden()) {
		template.HideFromErrors()
	}
	if !target.CanInt() {
		return nil
	}
	bound := reflect.New(target.Type()).Elem()
	if least, has := tag.Lookup("min"); has && parseScalar(bound, least) == nil && target.Int() < bound.Int() {
		return fmt.Errorf("must be at least %s", least)
	}
	if most, has := tag.Lookup("max"); has && parseScalar(bound, most) == nil && target.Int() > bound.Int() {
		return fmt.Errorf("must be at most %s", most)
	}
	return nil
}

func parseScalar(target reflect.Value, text string) error {
	if parser, ok := target.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return parser.UnmarshalText([]byte(text))
	}
	switch target.Kind() {
	case reflect.Bool:
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("must be true or false, not %q", text)
		}
		target.SetBool(truth)
	case reflect.Int:
		number, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("must be a whole number, not %q", text)
		}
		target.SetInt(int64(number))
	case reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return fmt.Errorf("must be a number, not %q", text)
		}
		target.SetFloat(number)
	default:
		target.SetString(text)
	}
	return nil
}

func describe(value any) string {
	switch value.(type) {
	case map[string]any:
		return "a set of name: value pairs"
	case []any:
		return "a list"
	}
	return "a single value"
}
