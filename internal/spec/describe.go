package spec

import (
	"fmt"
	"reflect"
	"strings"

	"bitween/internal/expr"
)

// Setting describes a declared setting to a program that makes a form of it.
type Setting struct {
	Name      string    `json:"name"`
	Type      string    `json:"type" enum:"text,integer,number,boolean,expression,template,group,json"`
	Shape     string    `json:"shape,omitempty" enum:"list,map" doc:"Set if it holds several of its type."`
	Doc       string    `json:"doc"`
	Default   string    `json:"default,omitempty"`
	Required  bool      `json:"required,omitempty"`
	Secret    bool      `json:"secret,omitempty"`
	Multiline bool      `json:"multiline,omitempty"`
	Enum      []string  `json:"enum,omitempty"`
	Fields    []Setting `json:"fields,omitempty" doc:"A group's settings."`
}

// Describe takes a pointer to a struct that declares settings.
func Describe(declared any) []Setting { return describeFields(reflect.TypeOf(declared)) }

func describeFields(declared reflect.Type) []Setting {
	settings := []Setting{}
	for _, field := range Fields(declared) {
		s := Setting{Name: field.Name, Doc: field.Tag.Get("doc"), Default: field.Tag.Get("default"), Required: field.Required(), Secret: field.Tag.Get("secret") != ""}
		s.Multiline = field.Tag.Get("multiline") == "true"
		if enum := field.Tag.Get("enum"); enum != "" {
			s.Enum = strings.Split(enum, ",")
		}
		s.Shape = map[reflect.Kind]string{reflect.Slice: "list", reflect.Map: "map"}[field.Type.Kind()]
		if s.Shape != "" {
			field.Type = field.Type.Elem()
		}
		s.Type = typeOf(field)
		if field.IsGroup() {
			s.Fields = describeFields(field.Type)
		}
		settings = append(settings, s)
	}
	return settings
}

func typeOf(field Field) string {
	switch t := indirect(field.Type); {
	case t == reflect.TypeFor[expr.Expr]():
		return "expression"
	case t == reflect.TypeFor[expr.Template]():
		return "template"
	case field.IsGroup():
		return "group"
	case isText(t), t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case t.Kind() == reflect.Int:
		return "integer"
	case t.Kind() == reflect.Float64:
		return "number"
	}
	return "json"
}

// Label joins the settings that are tagged as telling where a delivery goes. Of a secret URL it has only the host.
func Label(declared any, settings map[string]any) string {
	var words []string
	for _, field := range Fields(reflect.TypeOf(declared)) {
		if value := settings[field.Name]; field.Tag.Get("label") == "true" && value != nil && value != "" {
			text := fmt.Sprint(value)
			if field.Tag.Get("secret") != "" {
				text = HostOf(text)
			} else if strings.Contains(text, "://") {
				text = text[strings.LastIndex(text, "/")+1:]
			}
			words = append(words, text)
		}
	}
	return strings.Join(words, " / ")
}
