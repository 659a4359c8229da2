package catalog

import (
	"fmt"
	"slices"
)

// IsPaused is false for nil, and for a kind that cannot be paused.
func IsPaused(resource Resource) bool { return !Same(resource, withPause(resource, false)) }

// withPause returns a copy of a resource that can be paused, and any other as it is.
func withPause(resource Resource, paused bool) Resource {
	switch r := resource.(type) {
	case *DataSource:
		changed := *r
		changed.Paused = paused
		return &changed
	case *BusGateway:
		changed := *r
		changed.Paused = paused
		return &changed
	}
	return resource
}

func mentionsPause(tree map[string]any, ref Ref) bool {
	items, _ := tree[ref.Kind.Section].([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		fields, _ := item.(map[string]any)
		return fields["paused"] != nil && fmt.Sprint(fields["name"]) == ref.Name
	})
}
