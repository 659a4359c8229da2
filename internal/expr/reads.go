package expr

import (
	"slices"

	"github.com/itchyny/gojq"

	"bitween/internal/format"
)

var nothing = &format.Fields{}

// reads says which fields of its input a parsed query looks at, if used is
// what is looked at of its results. Whatever it does not know reads everything.
func reads(q *gojq.Query, used *format.Fields) *format.Fields {
	switch {
	case q == nil:
		return nothing
	case len(q.FuncDefs) > 0:
		return format.Everything
	case q.Term != nil:
		return termReads(q.Term, used)
	case q.Op == gojq.OpPipe && q.Patterns == nil:
		return reads(q.Left, reads(q.Right, used))
	case q.Op == gojq.OpPipe && len(q.Patterns) == 1 && q.Patterns[0].Name != "":
		return readsAll(q.Left).With(reads(q.Right, used))
	case q.Op == gojq.OpComma, q.Op == gojq.OpAlt:
		return reads(q.Left, used).With(reads(q.Right, used))
	case q.Op == gojq.OpAnd, q.Op == gojq.OpOr, operatorFunctions[q.Op] != "":
		return readsAll(q.Left, q.Right)
	}
	return format.Everything
}

// readsAll is for queries whose results are used whole.
func readsAll(queries ...*gojq.Query) *format.Fields {
	all := nothing
	for _, q := range queries {
		all = all.With(reads(q, format.Everything))
	}
	return all
}

func termReads(t *gojq.Term, used *format.Fields) *format.Fields {
	for _, suffix := range slices.Backward(suffixesOf(t)) {
		switch name, isField := fieldName(suffix.Index); {
		case isField:
			used = used.In(name)
		case suffix.Iter:
			used = used.InEach()
		case !suffix.Optional:
			index := suffix.Index
			if index.Str != nil || index.IsSlice || !isFixedIndex(index.Start) {
				return format.Everything
			}
			used = format.Everything
		}
	}
	switch t.Type {
	case gojq.TermTypeIdentity, gojq.TermTypeIndex:
		return used
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return nothing
	case gojq.TermTypeString:
		return readsAll(t.Str.Queries...)
	case gojq.TermTypeQuery:
		return reads(t.Query, used)
	case gojq.TermTypeArray:
		return readsAll(t.Array.Query)
	case gojq.TermTypeObject:
		return objectReads(t.Object)
	case gojq.TermTypeIf:
		return ifReads(t.If, used)
	case gojq.TermTypeFunc:
		return callReads(t.Func, used)
	default:
		return format.Everything
	}
}

func objectReads(object *gojq.Object) *format.Fields {
	all := nothing
	for _, entry := range object.KeyVals {
		_, value, isPlain := plainEntry(entry)
		if !isPlain {
			return format.Everything
		}
		all = all.With(readsAll(value))
	}
	return all
}

func ifReads(choice *gojq.If, used *format.Fields) *format.Fields {
	all := readsAll(choice.Cond).With(reads(choice.Then, used))
	for _, branch := range choice.Elif {
		all = all.With(readsAll(branch.Cond)).With(reads(branch.Then, used))
	}
	if choice.Else == nil {
		return all.With(used)
	}
	return all.With(reads(choice.Else, used))
}

func callReads(call *gojq.Func, used *format.Fields) *format.Fields {
	switch (signature{call.Name, len(call.Args)}) {
	case signature{"select", 1}:
		return used.With(readsAll(call.Args[0]))
	case signature{"map", 1}:
		return readsAll(call.Args[0]).InEach()
	case signature{"empty", 0}:
		return nothing
	}
	if call.Name[0] == '$' {
		return nothing
	}
	return format.Everything
}
