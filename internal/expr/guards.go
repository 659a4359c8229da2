package expr

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/itchyny/gojq"
)

// Two of jq's steps can take gigabytes at once from a number in a document:
// setting a far index of an array, and repeating a string. Each is rewritten to
// pass a check first.
const (
	maxPadding = 1 << 20

	prelude = `
		def _multiply($right; $left): _check_repeat($left; $right) | $left * $right;
		def _checked(paths): . as $input | getpath(path(paths) | _check_path($input));
		def _setpath($path; $value): setpath($path; $value);
		def setpath($path; $value): . as $input | _setpath($path | _check_path($input); $value);
		.`
)

var guardFunctions = []gojq.CompilerOption{
	gojq.WithFunction("_check_repeat", 2, 2, checkRepeat),
	gojq.WithFunction("_check_path", 1, 1, checkPath),
}

var preludeDefinitions = func() []*gojq.FuncDef {
	query, err := gojq.Parse(prelude)
	if err != nil {
		panic(err)
	}
	return query.FuncDefs
}()

func guarded(query *gojq.Query) *gojq.Query {
	eachQuery(reflect.ValueOf(query), func(q *gojq.Query) {
		switch q.Op {
		case gojq.OpMul:
			q.Term, q.Op, q.Left, q.Right = callOf("_multiply", q.Right, q.Left).Term, 0, nil, nil
		case gojq.OpUpdateMul:
			// L *= R is R as $r | L |= . * $r
			update := &gojq.Query{Op: gojq.OpModify, Left: callOf("_checked", q.Left), Right: callOf("_multiply", callOf("$_factor"), &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}})}
			q.Op, q.Left, q.Patterns, q.Right = gojq.OpPipe, q.Right, []*gojq.Pattern{{Name: "$_factor"}}, update
		case gojq.OpAssign, gojq.OpModify, gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
			q.Left = callOf("_checked", q.Left)
		default:
		}
	})
	query.FuncDefs = slices.Concat(preludeDefinitions, query.FuncDefs)
	return query
}

func callOf(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

// eachQuery visits the queries in a syntax tree, inner ones first.
func eachQuery(node reflect.Value, visit func(*gojq.Query)) {
	switch node.Kind() {
	case reflect.Pointer:
		if !node.IsNil() {
			eachQuery(node.Elem(), visit)
			if query, ok := node.Interface().(*gojq.Query); ok {
				visit(query)
			}
		}
	case reflect.Struct:
		for _, field := range node.Fields() {
			eachQuery(field, visit)
		}
	case reflect.Slice:
		for i := range node.Len() {
			eachQuery(node.Index(i), visit)
		}
	default:
	}
}

func checkRepeat(input any, factors []any) any {
	for i, factor := range factors {
		text, isText := factor.(string)
		if times, isNumber := gojq.ToFloat64(factors[1-i]); isText && isNumber && times*float64(len(text)) > MaxOutput {
			return errTooLarge
		}
	}
	return input
}

// checkPath refuses a path that would pad an array with very many nulls.
func checkPath(path any, args []any) any {
	steps, _ := path.([]any)
	value := args[0]
	for _, step := range steps {
		object, _ := value.(map[string]any)
		array, _ := value.([]any)
		value = nil
		if name, ok := step.(string); ok {
			value = object[name]
		} else if index, ok := gojq.ToInt(step); ok && index > len(array)+maxPadding {
			return fmt.Errorf("the index %d is too far past the end of its array", index)
		} else if ok && index >= -len(array) && index < len(array) {
			value = array[(index+len(array))%len(array)]
		}
	}
	return path
}
