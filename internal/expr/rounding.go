package expr

import (
	"fmt"

	"github.com/cockroachdb/apd/v3"
	"github.com/itchyny/gojq"
)

// roomy has the precision for any number that fits, and rounds halves away from zero.
var roomy = apd.Context{
	Precision:   2*maxDigits + 1,
	MaxExponent: apd.MaxExponent,
	MinExponent: apd.MinExponent,
	Traps:       apd.DefaultTraps,
	Rounding:    apd.RoundHalfUp,
}

type decimalFunc = func(result, x *apd.Decimal) (apd.Condition, error)

// onDecimal makes a jq function of a number or numeric string. One that is nan
// or infinite goes to onFloat.
func onDecimal(exact decimalFunc, onFloat func(float64) float64) function {
	return func(input any, _ []any) any {
		if isNonFinite(input) {
			return onFloat(input.(float64))
		}
		return applyTo(input, exact)
	}
}

func applyTo(input any, exact decimalFunc) any {
	x, err := toDecimal(input)
	if err != nil {
		return err
	}
	var result apd.Decimal
	if _, err := exact(&result, x); err != nil {
		return err
	}
	return fromDecimal(&result)
}

func toNumber(input any, _ []any) any {
	if isNumber(input) {
		return input
	}
	return applyTo(input, roomy.Round)
}

func truncate(result, x *apd.Decimal) (apd.Condition, error) {
	x.Modf(result, nil)
	return 0, nil
}

func roundToPlaces(input any, args []any) any {
	count, err := toDecimal(args[0])
	if err != nil {
		return fmt.Errorf("the places of round: %w", err)
	}
	places, err := count.Int64()
	if err != nil || places < -maxDigits || places > maxDigits {
		return fmt.Errorf("round takes a whole number of places, at most %d, not %s", maxDigits, gojq.Preview(args[0]))
	}
	return applyTo(input, func(result, x *apd.Decimal) (apd.Condition, error) {
		return roomy.Quantize(result, x, int32(-places))
	})
}
