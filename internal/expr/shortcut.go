package expr

import (
	"slices"
	"unique"

	"github.com/itchyny/gojq"

	"bitween/internal/format"
)

// A shortcut gives the one result of an expression that only picks, compares
// and arranges values, without starting jq's machine. On anything unusual,
// errors included, it declines and the machine runs. It needs no allowance,
// since nothing that it builds is an input again.
type shortcut func(input format.Value) (result any, ok bool)

// shortcutFor takes a query as it was parsed, and gives nil for most.
func shortcutFor(q *gojq.Query) shortcut {
	if len(q.FuncDefs) > 0 {
		return nil
	}
	if q.Term != nil {
		return termShortcut(q.Term)
	}
	compare, isComparison := comparisons[q.Op]
	if !isComparison && q.Op != gojq.OpAnd && q.Op != gojq.OpOr {
		return nil
	}
	left, right := shortcutFor(q.Left), shortcutFor(q.Right)
	if left == nil || right == nil {
		return nil
	}
	if !isComparison {
		return logicShortcut(left, right, q.Op == gojq.OpOr)
	}
	return func(input format.Value) (any, bool) {
		l, leftOK := left(input)
		r, rightOK := right(input)
		if !leftOK || !rightOK || isContainer(l) || isContainer(r) {
			return nil, false
		}
		holds, ok := compare(l, r).(bool)
		return holds, ok
	}
}

// logicShortcut stops at a left side that is decisive.
func logicShortcut(left, right shortcut, decisive bool) shortcut {
	return func(input format.Value) (any, bool) {
		side, ok := left(input)
		if ok && side == any(!decisive) {
			side, ok = right(input)
		}
		_, isBoolean := side.(bool)
		return side, ok && isBoolean
	}
}

func termShortcut(t *gojq.Term) shortcut {
	if value, ok := constantOf(t); ok {
		return func(format.Value) (any, bool) { return value, true }
	}
	switch names := fieldNames(t); {
	case names != nil:
		path := pathOf(names)
		return func(input format.Value) (any, bool) {
			found, ok := path.find(input)
			return found.Decode(), ok
		}
	case len(t.SuffixList) > 0:
		return nil
	case t.Type == gojq.TermTypeQuery:
		return shortcutFor(t.Query)
	case t.Type == gojq.TermTypeObject:
		return objectShortcut(t.Object)
	case t.Type == gojq.TermTypeArray && t.Array.Query != nil:
		return listShortcut(t.Array.Query)
	}
	return nil
}

// fieldPath is .a.b.c.
type fieldPath []format.Name

func pathOf(names []string) (path fieldPath) {
	for _, name := range names {
		path = append(path, unique.Make(name))
	}
	return path
}

// find gives null where it declines.
func (path fieldPath) find(value format.Value) (_ format.Value, ok bool) {
	for _, name := range path {
		if value, ok = value.Field(name); !ok {
			return format.Value{}, false
		}
	}
	return value, true
}

func objectShortcut(object *gojq.Object) shortcut {
	keys, values := make([]string, len(object.KeyVals)), make([]shortcut, len(object.KeyVals))
	for i, entry := range object.KeyVals {
		key, value, isPlain := plainEntry(entry)
		if !isPlain || slices.Contains(keys[:i], key) {
			return nil
		}
		keys[i], values[i] = key, shortcutFor(value)
		if values[i] == nil {
			return nil
		}
	}
	return func(input format.Value) (any, bool) {
		built, ok := make(map[string]any, len(keys)), true
		for i := 0; i < len(keys) && ok; i++ {
			built[keys[i]], ok = values[i](input)
		}
		return built, ok
	}
}

// listShortcut is for [.path[] | each].
func listShortcut(q *gojq.Query) shortcut {
	path := listPathOf(q)
	if path == nil {
		return nil
	}
	each := shortcutFor(q.Right)
	if each == nil {
		return nil
	}
	return func(input format.Value) (any, bool) {
		list, _ := path.find(input)
		built := []any{}
		ok := list.AllItems(func(item format.Value) bool {
			result, ok := each(item)
			built = append(built, result)
			return ok
		})
		return built, ok
	}
}

// listPathOf is the path of `.path[] | each`, and nil for any other query.
func listPathOf(q *gojq.Query) fieldPath {
	if len(q.FuncDefs) > 0 || q.Op != gojq.OpPipe || q.Patterns != nil || q.Left.Term == nil || len(q.Left.FuncDefs) > 0 {
		return nil
	}
	path, last := *q.Left.Term, len(q.Left.Term.SuffixList)-1
	if last < 0 || !path.SuffixList[last].Iter {
		return nil
	}
	path.SuffixList = path.SuffixList[:last]
	return pathOf(fieldNames(&path))
}
