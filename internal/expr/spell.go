package expr

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"bitween/internal/format"
)

// A speller appends as JSON what a shortcut would give, without building its
// objects and lists first. It declines where the shortcut does.
type speller func(text []byte, input format.Value) (_ []byte, ok bool)

// spellerFor takes a query that has a shortcut.
func spellerFor(q *gojq.Query) speller {
	switch t := q.Term; {
	case t != nil && t.Type == gojq.TermTypeObject:
		return objectSpeller(t.Object)
	case t != nil && t.Type == gojq.TermTypeArray:
		return listSpeller(t.Array.Query)
	}
	find, path := shortcutFor(q), pathOf(fieldNames(q.Term))
	return func(text []byte, input format.Value) ([]byte, bool) {
		if found, _ := path.find(input); path != nil && isPlain(found.Spelling()) && len(text) <= maxOutput {
			return append(text, found.Spelling()...), true
		}
		value, ok := find(input)
		if !ok || len(text) > maxOutput || isContainer(value) && checkSize(value) != nil {
			return text, false
		}
		return appendJSON(text, value), true
	}
}

func objectSpeller(object *gojq.Object) speller {
	byKey := map[string]speller{}
	for _, entry := range object.KeyVals {
		key, value, _ := plainEntry(entry)
		byKey[key] = spellerFor(value)
	}
	var heads [][]byte
	var values []speller
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		heads, values = append(heads, append(appendJSON(nil, key), ':')), append(values, byKey[key])
	}
	return func(text []byte, input format.Value) ([]byte, bool) {
		text, ok := append(text, '{'), true
		for i := 0; i < len(values) && ok; i++ {
			text, ok = values[i](append(separated(text, i), heads[i]...), input)
		}
		return append(text, '}'), ok
	}
}

func listSpeller(q *gojq.Query) speller {
	path, each := listPathOf(q), spellerFor(q.Right)
	return func(text []byte, input format.Value) ([]byte, bool) {
		list, _ := path.find(input)
		text = append(text, '[')
		start := len(text)
		ok := list.AllItems(func(item format.Value) (ok bool) {
			text, ok = each(separated(text, len(text)-start), item)
			return ok
		})
		return append(text, ']'), ok
	}
}

func separated(text []byte, place int) []byte {
	if place > 0 {
		return append(text, ',')
	}
	return text
}

// isPlain reports whether gojq would write a scalar just as it is spelt.
func isPlain(spelling []byte) bool {
	return len(spelling) > 0 && !slices.ContainsFunc(spelling, func(b byte) bool { return b > '~' || b == '\\' })
}

// appendJSON leaves to gojq all but numbers and text that needs no escape.
func appendJSON(text []byte, value any) []byte {
	switch v := value.(type) {
	case json.Number:
		return append(text, v...)
	case string:
		if !strings.ContainsFunc(v, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
			return append(append(append(text, '"'), v...), '"')
		}
	}
	encoded, _ := gojq.Marshal(value) // never fails
	return append(text, encoded...)
}

// QuickJSON is the expression's result as JSON, for one that has a shortcut.
// If it declines, Optional has the result or the error.
func (e *Expr) QuickJSON(scope *Scope) (text []byte, ok bool) {
	if e.speller == nil {
		return nil, false
	}
	input, err := scope.input.read(&scope.Document.Message, e.need)
	if err != nil {
		return nil, false
	}
	text, ok = e.speller(make([]byte, 0, 384), input)
	return text, ok && len(text) <= maxOutput
}
