package expr

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

//go:embed prelude.jq
var preludeSource string

var prelude = mustParse(chargedDefinitions() + preludeSource).FuncDefs

// runVariable holds the run's allowance.
const runVariable = "$__allowance"

func mustParse(source string) *gojq.Query {
	query, err := gojq.Parse(source)
	if err != nil {
		panic(err)
	}
	return query
}

// rewrite turns query's operators into calls of this package's functions, and
// returns the options that it then needs to compile.
func rewrite(query *gojq.Query) []gojq.CompilerOption {
	eachNode(reflect.ValueOf(query), func(node any) {
		switch node := node.(type) {
		case *gojq.Query:
			rewriteOperator(node)
		case *gojq.Term:
			rewriteTerm(node)
		case *gojq.Index:
			if node.Start != nil && !node.IsSlice && !isFixedIndex(node.Start) {
				node.Start = pipe(node.Start, callOf("_check_index", callOf(runVariable)))
			}
		}
	})
	return link(query)
}

func rewriteOperator(q *gojq.Query) {
	if name, ok := operatorFunctions[q.Op]; ok {
		*q = gojq.Query{FuncDefs: q.FuncDefs, Term: callOf(name, callOf(runVariable), q.Left, q.Right).Term}
	} else if operator, ok := updateOperators[q.Op]; ok {
		// L += R is R as $r | L |= . + $r
		update := &gojq.Query{Op: gojq.OpModify, Left: checked(q.Left), Right: &gojq.Query{Op: operator, Left: identity(), Right: callOf("$_operand")}}
		rewriteOperator(update.Right)
		q.Op, q.Left, q.Patterns, q.Right = gojq.OpPipe, q.Right, []*gojq.Pattern{{Name: "$_operand"}}, update
	} else if q.Op == gojq.OpModify {
		*q = gojq.Query{FuncDefs: q.FuncDefs, Term: callOf("_update", checked(q.Left), q.Right).Term}
	} else if q.Op == gojq.OpAssign || q.Op == gojq.OpUpdateAlt {
		q.Left = checked(q.Left)
	}
}

// checked guards the left side of an assignment, unless it can hold no index.
func checked(paths *gojq.Query) *gojq.Query {
	if fieldNames(paths.Term) != nil {
		return paths
	}
	return callOf("_checked", paths)
}

// A decimal literal becomes a call of this prefix and its digits, since gojq
// would make a float of it.
const literalPrefix = "_literal "

func rewriteTerm(t *gojq.Term) {
	switch {
	case t.Type == gojq.TermTypeNumber && !isDigits(t.Number):
		replace(t, callOf(literalPrefix+t.Number))
	case t.Type == gojq.TermTypeUnary && t.Unary.Term.Type != gojq.TermTypeNumber:
		name := "_tonumber"
		if t.Unary.Op == gojq.OpSub {
			name = "_negative"
		}
		replace(t, pipe(&gojq.Query{Term: t.Unary.Term}, callOf(name)))
	}
}

func literal(digits string) any {
	value := toNumber(digits, nil)
	if !isNumber(value) && json.Valid([]byte(digits)) {
		value = json.Number(digits) // too long to compute with, but it can pass through
	}
	return value
}

// link gives query the definitions and functions that it calls, and no others.
func link(query *gojq.Query) (options []gojq.CompilerOption) {
	called := map[signature]bool{}
	noteCalls := func(q *gojq.Query) {
		eachNode(reflect.ValueOf(q), func(node any) {
			switch node := node.(type) {
			case *gojq.Func:
				called[signature{node.Name, len(node.Args)}] = true
			case *gojq.String:
				if node.Queries != nil {
					called[signature{"tostring", 0}] = true
				}
			case *gojq.Term:
				if name, ok := formatFunctions[node.Format]; ok {
					called[signature{name, 0}] = true
				}
			}
		})
	}
	noteCalls(query)
	for _, definition := range slices.Backward(prelude) {
		if called[signature{definition.Name, len(definition.Args)}] {
			query.FuncDefs = slices.Insert(query.FuncDefs, 0, definition)
			noteCalls(definition.Body)
		}
	}
	for call := range called {
		f := functions[call]
		if digits, ok := strings.CutPrefix(call.name, literalPrefix); ok {
			value := literal(digits)
			f = func(any, []any) any { return value }
		}
		if f != nil {
			options = append(options, gojq.WithFunction(call.name, call.arity, call.arity, f))
		}
	}
	return options
}

// replace puts q in t's place, in front of t's suffixes.
func replace(t *gojq.Term, q *gojq.Query) {
	*t = gojq.Term{Type: gojq.TermTypeQuery, Query: q, SuffixList: t.SuffixList}
}

func callOf(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

func pipe(left, right *gojq.Query) *gojq.Query {
	return &gojq.Query{Op: gojq.OpPipe, Left: left, Right: right}
}

func identity() *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}}
}

// eachNode visits the nodes of a syntax tree, inner ones first.
func eachNode(node reflect.Value, visit func(any)) {
	switch node.Kind() {
	case reflect.Pointer:
		if !node.IsNil() {
			eachNode(node.Elem(), visit)
			visit(node.Interface())
		}
	case reflect.Struct:
		for _, field := range node.Fields() {
			eachNode(field, visit)
		}
	case reflect.Slice:
		for i := range node.Len() {
			eachNode(node.Index(i), visit)
		}
	default:
	}
}
