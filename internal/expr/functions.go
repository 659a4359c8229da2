package expr

import (
	"math"

	"github.com/itchyny/gojq"
)

// function is a jq function written in Go. It fails by returning an error.
type function = func(input any, args []any) any

// signature is how jq tells functions apart.
type signature struct {
	name  string
	arity int
}

// functions are those that prelude.jq and the rewritten operators call, and the
// ones added to jq.
var functions = map[signature]function{
	{"round", 1}:      roundToPlaces,
	{"parsedate", 2}:  dateFunction("parsedate", parseDate),
	{"formatdate", 2}: dateFunction("formatdate", formatDate),

	{"_sum_of", 2}:     binary(plus),
	{"_difference", 2}: binary(minus),
	{"_product", 2}:    binary(times),
	{"_quotient", 2}:   binary(dividedBy),
	{"_remainder", 2}:  binary(modulus),
	{"_eq", 2}:         binary(func(left, right any) any { return equal(left, right) }),
	{"_ne", 2}:         binary(func(left, right any) any { return !equal(left, right) }),
	{"_lt", 2}:         binary(ordering(func(order int) bool { return order < 0 })),
	{"_le", 2}:         binary(ordering(func(order int) bool { return order <= 0 })),
	{"_gt", 2}:         binary(ordering(func(order int) bool { return order > 0 })),
	{"_ge", 2}:         binary(ordering(func(order int) bool { return order >= 0 })),

	{"_tonumber", 0}: toNumber,
	{"_negative", 0}: onDecimal(roomy.Neg, func(f float64) float64 { return -f }),
	{"_abs", 0}:      onDecimal(roomy.Abs, math.Abs),
	{"_floor", 0}:    onDecimal(roomy.Floor, math.Floor),
	{"_ceil", 0}:     onDecimal(roomy.Ceil, math.Ceil),
	{"_trunc", 0}:    onDecimal(truncate, math.Trunc),
	{"_round", 0}:    onDecimal(roomy.RoundToIntegralValue, math.Round),

	{"_needs_exact_sum", 0}: needsExactSum,
	{"_sum", 0}:             sum,
	{"_rank_numbers", 0}:    rankNumbers,
	{"_parse_in_utc", 1}:    parseInUTC,
	{"_check_path", 1}:      checkPath,
}

var operatorFunctions = map[gojq.Operator]string{
	gojq.OpAdd: "_sum_of", gojq.OpSub: "_difference", gojq.OpMul: "_product", gojq.OpDiv: "_quotient", gojq.OpMod: "_remainder",
	gojq.OpEq: "_eq", gojq.OpNe: "_ne", gojq.OpLt: "_lt", gojq.OpLe: "_le", gojq.OpGt: "_gt", gojq.OpGe: "_ge",
}

var updateOperators = map[gojq.Operator]gojq.Operator{
	gojq.OpUpdateAdd: gojq.OpAdd, gojq.OpUpdateSub: gojq.OpSub, gojq.OpUpdateMul: gojq.OpMul, gojq.OpUpdateDiv: gojq.OpDiv, gojq.OpUpdateMod: gojq.OpMod,
}

func binary(operator func(left, right any) any) function {
	return func(_ any, args []any) any { return operator(args[0], args[1]) }
}
