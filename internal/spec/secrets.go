package spec

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Hidden stands in for a secret wherever settings are shown.
const Hidden = "***"

// Redact returns a copy of settings, declared by the struct t, with the secrets hidden.
func Redact(t reflect.Type, settings map[string]any) map[string]any {
	return rewrite(t, settings, "", func(v leaf) any {
		switch v.tag.Get("secret") {
		case "true":
			return Hidden
		case "url":
			return splitURL(v.text()).redacted().String()
		}
		return v.value
	})
}

// Restore returns a copy of settings in which each hidden secret is the one in
// stored. It reports the secrets that it cannot or may not take over: they
// stay with the hosts that they were given for.
func Restore(t reflect.Type, settings, stored map[string]any) (map[string]any, Problems) {
	storedHosts := hostsOf(t, stored)
	sameHosts := !slices.ContainsFunc(hostsOf(t, settings), func(host string) bool { return !slices.Contains(storedHosts, host) })
	storedAt := map[string][]leaf{}
	rewrite(t, stored, "", func(v leaf) any {
		storedAt[v.field] = append(storedAt[v.field], v)
		return nil
	})

	var problems Problems
	restored := rewrite(t, settings, "", func(v leaf) any {
		if !v.isHidden() {
			return v.value
		}
		if !sameHosts && stored != nil {
			problems.Add(v.field, "the host has changed, so give this secret again in place of %s", Hidden)
			return v.value
		}
		candidates := storedAt[v.field]
		if v.tag.Get("secret") != "url" && len(candidates) > 0 {
			return candidates[0].value
		}
		// In a list, the URL that looks the same goes first, and each is used once.
		if same := slices.IndexFunc(candidates, func(old leaf) bool { return splitURL(old.text()).redacted().String() == v.text() }); same >= 0 {
			storedAt[v.field] = slices.Delete(slices.Clone(candidates), same, same+1)
			return candidates[same].value
		}
		for _, old := range candidates {
			if url, ok := splitURL(v.text()).restoredFrom(splitURL(old.text())); ok {
				return url.String()
			}
		}
		problems.Add(v.field, "no secret is stored for this; give the real value in place of %s", Hidden)
		return v.value
	})
	return restored, problems
}

// HostOf returns the host and port of a URL, which are safe to show.
func HostOf(url string) string { return splitURL(url).host }

func hostsOf(t reflect.Type, settings map[string]any) (hosts []string) {
	rewrite(t, settings, "", func(v leaf) any {
		if url := splitURL(v.text()); v.tag.Get("secret") == "url" {
			hosts = append(hosts, v.field+" "+url.origin())
		} else if v.tag.Get("host") == "true" {
			hosts = append(hosts, v.field+" "+v.text())
		}
		return nil
	})
	return hosts
}

// leaf is one scalar in a tree of settings. The items of a list share their field.
type leaf struct {
	field string
	tag   reflect.StructTag
	value any
}

func (v leaf) text() string { return fmt.Sprint(v.value) }

func (v leaf) isHidden() bool {
	switch v.tag.Get("secret") {
	case "true":
		return v.value == Hidden
	case "url":
		return splitURL(v.text()).hasHidden()
	}
	return false
}

// rewrite copies settings, replacing each declared scalar by what change gives for it.
func rewrite(t reflect.Type, settings map[string]any, path string, change func(leaf) any) map[string]any {
	out := maps.Clone(settings)
	for _, field := range Fields(t) {
		value, fieldPath := settings[field.Name], Join(path, field.Name)
		if group, ok := value.(map[string]any); ok && field.IsGroup() {
			out[field.Name] = rewrite(field.Type, group, fieldPath, change)
		} else if value != nil {
			out[field.Name] = rewriteValue(leaf{fieldPath, field.Tag, value}, change)
		}
	}
	return out
}

func rewriteValue(v leaf, change func(leaf) any) any {
	switch value := v.value.(type) {
	case []any:
		out := make([]any, len(value))
		for i, item := range value {
			out[i] = rewriteValue(leaf{v.field, v.tag, item}, change)
		}
		return out
	case map[string]any:
		out := make(map[string]any, len(value))
		for _, name := range slices.Sorted(maps.Keys(value)) {
			out[name] = rewriteValue(leaf{Join(v.field, name), v.tag, value[name]}, change)
		}
		return out
	}
	return change(v)
}
