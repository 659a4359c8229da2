package expr

import "github.com/itchyny/gojq"

// A shortcut gives the one result of a field path, or of a comparison of paths
// and constants, without starting jq's machine. On anything unusual, errors
// included, it declines and the machine runs.
type shortcut func(input any) (result any, ok bool)

// shortcutFor takes a query as it was parsed, and gives nil for most.
func shortcutFor(q *gojq.Query) shortcut {
	if len(q.FuncDefs) > 0 {
		return nil
	}
	if q.Term != nil {
		return termShortcut(q.Term)
	}
	compare, isComparison := comparisons[q.Op]
	if !isComparison {
		return nil
	}
	left, right := shortcutFor(q.Left), shortcutFor(q.Right)
	if left == nil || right == nil {
		return nil
	}
	return func(input any) (any, bool) {
		l, leftOK := left(input)
		r, rightOK := right(input)
		if !leftOK || !rightOK || isContainer(l) || isContainer(r) {
			return nil, false
		}
		holds, ok := compare(l, r).(bool)
		return holds, ok
	}
}

func termShortcut(t *gojq.Term) shortcut {
	if t.Type == gojq.TermTypeIndex {
		return pathShortcut(t)
	}
	var value any
	switch {
	case len(t.SuffixList) > 0:
		return nil
	case t.Type == gojq.TermTypeString && t.Str.Queries == nil:
		value = t.Str.Str
	case t.Type == gojq.TermTypeNumber:
		if value = literal(t.Number); !isNumber(value) {
			return nil
		}
	case t.Type == gojq.TermTypeTrue, t.Type == gojq.TermTypeFalse:
		value = t.Type == gojq.TermTypeTrue
	case t.Type != gojq.TermTypeNull:
		return nil
	}
	return func(any) (any, bool) { return value, true }
}

// fieldNames gives the names in an index term like .a.b, and nil for any other.
func fieldNames(t *gojq.Term) (names []string) {
	for _, suffix := range append([]*gojq.Suffix{{Index: t.Index}}, t.SuffixList...) {
		if suffix.Index == nil || suffix.Index.Name == "" {
			return nil
		}
		names = append(names, suffix.Index.Name)
	}
	return names
}

func pathShortcut(t *gojq.Term) shortcut {
	names := fieldNames(t)
	if names == nil {
		return nil
	}
	return func(value any) (any, bool) {
		for _, name := range names {
			object, isObject := value.(map[string]any)
			if !isObject {
				return nil, false
			}
			value = object[name]
		}
		return value, true
	}
}
