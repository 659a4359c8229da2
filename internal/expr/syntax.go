package expr

import "github.com/itchyny/gojq"

// suffixesOf counts the index that starts a term like .a.b among its suffixes.
func suffixesOf(t *gojq.Term) []*gojq.Suffix {
	if t.Type == gojq.TermTypeIndex {
		return append([]*gojq.Suffix{{Index: t.Index}}, t.SuffixList...)
	}
	return t.SuffixList
}

// fieldName is the a of .a or ."a". The index may be nil.
func fieldName(index *gojq.Index) (name string, ok bool) {
	switch {
	case index == nil:
		return "", false
	case index.Str != nil:
		return index.Str.Str, index.Str.Queries == nil
	}
	return index.Name, index.Name != ""
}

// fieldNames gives the names in an index term like .a.b, and nil for any other.
func fieldNames(t *gojq.Term) (names []string) {
	if t == nil || t.Type != gojq.TermTypeIndex {
		return nil
	}
	for _, suffix := range suffixesOf(t) {
		name, ok := fieldName(suffix.Index)
		if !ok {
			return nil
		}
		names = append(names, name)
	}
	return names
}

// plainEntry reads an object's entry whose key is fixed. It spells {a} out as {a: .a}.
func plainEntry(entry *gojq.ObjectKeyVal) (key string, value *gojq.Query, ok bool) {
	index := &gojq.Index{Name: entry.Key, Str: entry.KeyString}
	if key, ok = fieldName(index); !ok || entry.Key != "" && entry.Key[0] == '$' {
		return "", nil, false
	}
	if entry.Val == nil {
		return key, &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIndex, Index: index}}, true
	}
	return key, entry.Val, true
}

// constantOf gives the value of a term that is a plain literal.
func constantOf(t *gojq.Term) (value any, ok bool) {
	switch {
	case t == nil || len(t.SuffixList) > 0:
		return nil, false
	case t.Type == gojq.TermTypeString:
		return t.Str.Str, t.Str.Queries == nil
	case t.Type == gojq.TermTypeNumber:
		value = literal(t.Number)
		return value, isNumber(value)
	case t.Type == gojq.TermTypeTrue, t.Type == gojq.TermTypeFalse:
		return t.Type == gojq.TermTypeTrue, true
	}
	return nil, t.Type == gojq.TermTypeNull
}

// isFixedIndex is false for ["\(.key)"], whose key is read from the term's input.
func isFixedIndex(index *gojq.Query) bool {
	t := index.Term
	if t != nil && t.Type == gojq.TermTypeUnary {
		t = t.Unary.Term
	}
	_, ok := constantOf(t)
	return ok
}
