package catalog

import (
	"fmt"
	"reflect"
	"slices"
)

// IsPaused is false for nil, and for a kind that cannot be paused.
func IsPaused(resource Resource) bool {
	return resource != nil && resource.Ref().Kind.Pauses && reflect.ValueOf(resource).Elem().FieldByName("Paused").Bool()
}

// withPause returns a copy of a resource that can be paused, and any other as it is.
func withPause(resource Resource, paused bool) Resource {
	if resource == nil || !resource.Ref().Kind.Pauses {
		return resource
	}
	changed := resource.Ref().Kind.New()
	fields := reflect.ValueOf(changed).Elem()
	fields.Set(reflect.ValueOf(resource).Elem())
	fields.FieldByName("Paused").SetBool(paused)
	return changed
}

func mentionsPause(tree map[string]any, ref Ref) bool {
	items, _ := tree[ref.Kind.Section].([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["paused"] != nil && fmt.Sprint(fields["name"]) == ref.Name
	})
}
