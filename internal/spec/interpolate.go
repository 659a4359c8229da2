package spec

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"bitween/internal/expr"
)

// Interpolate fills in every setting that interpolates, and returns those that are not secret.
func Interpolate(settings any, scope *expr.Scope) (filled map[string]string, err error) {
	filled = map[string]string{}
	return filled, interpolate(reflect.ValueOf(settings), "", scope, filled)
}

func interpolate(group reflect.Value, path string, scope *expr.Scope, filled map[string]string) error {
	group = reflect.Indirect(group)
	if !group.IsValid() {
		return nil
	}
	for _, field := range Fields(group.Type()) {
		value, fieldPath := group.FieldByIndex(field.index), Join(path, field.Name)
		templates, _ := value.Interface().(map[string]expr.Template)
		if template, isOne := value.Interface().(expr.Template); isOne {
			templates = map[string]expr.Template{"": template}
		} else if field.IsGroup() {
			if err := interpolate(value, fieldPath, scope, filled); err != nil {
				return err
			}
		}
		for _, name := range slices.Sorted(maps.Keys(templates)) {
			text, err := templates[name].Render(scope)
			if err != nil {
				return fmt.Errorf("%s: %w", Join(fieldPath, name), err)
			}
			if _, isLiteral := templates[name].Literal(); !isLiteral && field.Tag.Get("secret") == "" {
				filled[Join(fieldPath, name)] = text
			}
		}
	}
	return nil
}
