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
// ones added to jq. One that needs the run's allowance takes it as its first argument.
var functions = map[signature]function{
	{"round", 1}:      roundToPlaces,
	{"parsedate", 2}:  dateFunction("parsedate", parseDate),
	{"formatdate", 2}: dateFunction("formatdate", formatDate),

	{"_sum_of", 3}:     binary(plus),
	{"_difference", 3}: binary(minus),
	{"_product", 3}:    binary(times),
	{"_quotient", 3}:   binary(dividedBy),
	{"_remainder", 3}:  binary(modulus),
	{"_eq", 3}:         comparison(gojq.OpEq),
	{"_ne", 3}:         comparison(gojq.OpNe),
	{"_lt", 3}:         comparison(gojq.OpLt),
	{"_le", 3}:         comparison(gojq.OpLe),
	{"_gt", 3}:         comparison(gojq.OpGt),
	{"_ge", 3}:         comparison(gojq.OpGe),

	{"_tonumber", 0}: toNumber,
	{"_negative", 0}: onDecimal(roomy.Neg, func(f float64) float64 { return -f }),
	{"_abs", 0}:      onDecimal(roomy.Abs, math.Abs),
	{"_floor", 0}:    onDecimal(roomy.Floor, math.Floor),
	{"_ceil", 0}:     onDecimal(roomy.Ceil, math.Ceil),
	{"_trunc", 0}:    onDecimal(truncate, math.Trunc),
	{"_round", 0}:    onDecimal(roomy.RoundToIntegralValue, math.Round),

	{"_needs_exact_sum", 0}: needsExactSum,
	{"_sum", 1}:             sum,
	{"_rank_numbers", 0}:    rankNumbers,
	{"_unix_seconds", 0}:    unixSeconds,
	{"_parse_in_utc", 1}:    parseInUTC,

	{"_check_path", 1}:   checkPath,
	{"_check_index", 1}:  checkIndex,
	{"_private_copy", 1}: privateCopy,
	{"_charge", 2}:       charge,
	{"_charge", 3}:       charge,
	{"_charge", 4}:       charge,
}

var operatorFunctions = map[gojq.Operator]string{
	gojq.OpAdd: "_sum_of", gojq.OpSub: "_difference", gojq.OpMul: "_product", gojq.OpDiv: "_quotient", gojq.OpMod: "_remainder",
	gojq.OpEq: "_eq", gojq.OpNe: "_ne", gojq.OpLt: "_lt", gojq.OpLe: "_le", gojq.OpGt: "_gt", gojq.OpGe: "_ge",
}

var updateOperators = map[gojq.Operator]gojq.Operator{
	gojq.OpUpdateAdd: gojq.OpAdd, gojq.OpUpdateSub: gojq.OpSub, gojq.OpUpdateMul: gojq.OpMul, gojq.OpUpdateDiv: gojq.OpDiv, gojq.OpUpdateMod: gojq.OpMod,
}

func binary(operator func(run *allowance, left, right any) any) function {
	return func(_ any, args []any) any { return operator(args[0].(*allowance), args[1], args[2]) }
}

// formatFunctions are what gojq calls for each @format. It calls format/1 for others.
var formatFunctions = map[string]string{
	"@text": "tostring", "@json": "tojson", "@html": "_tohtml", "@uri": "_touri", "@urid": "_tourid",
	"@csv": "_tocsv", "@tsv": "_totsv", "@sh": "_tosh", "@base64": "_tobase64", "@base64d": "_tobase64d",
}
