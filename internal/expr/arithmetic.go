package expr

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/cockroachdb/apd/v3"
	"github.com/itchyny/gojq"
)

// quotientDigits is the precision of a quotient that never ends: decimal128's.
const quotientDigits = 34

var errZeroDivisor = errors.New("cannot divide by zero")

// An arithmetic operator computes on decimals, and leaves other values to jq.
type arithmetic struct {
	exact func(result, x, y *apd.Decimal) (apd.Condition, error)
	plain func(left, right any) any
}

// The base context has no precision, so it never rounds.
var (
	addition       = arithmetic{apd.BaseContext.Add, plainOperator("+")}
	subtraction    = arithmetic{apd.BaseContext.Sub, plainOperator("-")}
	multiplication = arithmetic{apd.BaseContext.Mul, plainOperator("*")}
	division       = arithmetic{quotient, plainOperator("/")}
	modulo         = arithmetic{remainder, plainOperator("%")}
)

func (a arithmetic) apply(left, right any) any {
	isScalar := func(value any) bool { return isText(value) || isNumber(value) && !isNonFinite(value) }
	if !isScalar(left) || !isScalar(right) {
		if err := checkElements(left, right); err != nil {
			return err
		}
		return a.plain(left, right)
	}
	x, y, err := toDecimals(left, right)
	if err != nil {
		return err
	}
	var result apd.Decimal
	if _, err := a.exact(&result, x, y); err != nil {
		return err
	}
	result.Reduce(&result)
	return fromDecimal(&result)
}

func plainOperator(symbol string) func(left, right any) any {
	code := sync.OnceValue(func() *gojq.Code {
		code, err := gojq.Compile(mustParse(". "+symbol+" $right"), gojq.WithVariables([]string{"$right"}))
		if err != nil {
			panic(err)
		}
		return code
	})
	return func(left, right any) any {
		result, _ := code().Run(left, right).Next()
		return result
	}
}

func smallInts(left, right any) (x, y int, ok bool) {
	if x, ok = smallInt(left); ok {
		y, ok = smallInt(right)
	}
	return x, y, ok
}

func texts(left, right any) (x, y string, ok bool) {
	if x, ok = left.(string); ok {
		y, ok = right.(string)
	}
	return x, y, ok
}

func plus(run *allowance, left, right any) any {
	if x, y, ok := smallInts(left, right); ok {
		return x + y
	}
	if x, y, ok := texts(left, right); ok {
		// Whole numbers are often codes to be joined; a fraction means an amount.
		if isWrittenAsNumber(x) && isWrittenAsNumber(y) && strings.ContainsAny(x+y, ".,") {
			return fmt.Errorf(`%s + %s would join two amounts as text; write (.a | tonumber) + .b to add them, or "\(.a)\(.b)" to join them`, gojq.Preview(x), gojq.Preview(y))
		}
		return run.concatTexts(x, y)
	}
	if x, ok := left.([]any); ok {
		if y, ok := right.([]any); ok {
			return run.concatLists(x, y)
		}
	}
	return addition.apply(left, right)
}

func minus(run *allowance, left, right any) any {
	if x, y, ok := smallInts(left, right); ok {
		return x - y
	}
	if isContainer(left) {
		if err := searching(run, left, []any{right}); err != nil {
			return err
		}
	}
	return subtraction.apply(left, right)
}

func times(run *allowance, left, right any) any {
	if x, y, ok := smallInts(left, right); ok {
		return x * y
	}
	for _, pair := range [][2]any{{left, right}, {right, left}} {
		if text, ok := pair[0].(string); ok && isNumber(pair[1]) && isRepeatable(text) && !hasFraction(pair[1]) {
			count, _ := gojq.ToInt(pair[1])
			if count > maxOutput/len(text) {
				return errTooLarge
			}
			if err := run.reserve(max(count, 0) * len(text)); err != nil {
				return err
			}
			return multiplication.plain(left, right)
		}
	}
	if isContainer(left) {
		if err := copies(1)(run, left, []any{right}); err != nil {
			return err
		}
	}
	return multiplication.apply(left, right)
}

// isRepeatable is false of "", "1,5" and "12 EUR", which were meant as numbers.
func isRepeatable(text string) bool {
	return text != "" && !strings.ContainsAny(text, "0123456789")
}

func dividedBy(run *allowance, left, right any) any {
	if x, y, ok := texts(left, right); ok && !resemblesNumber(y) && (y != "" || !resemblesNumber(x)) {
		if err := splitting(run, left, []any{right}); err != nil {
			return err
		}
		return division.plain(left, right)
	}
	return division.apply(left, right)
}

func modulus(_ *allowance, left, right any) any {
	if x, y, ok := smallInts(left, right); ok && y != 0 {
		return x % y
	}
	return modulo.apply(left, right)
}

func quotient(result, x, y *apd.Decimal) (apd.Condition, error) {
	if y.IsZero() {
		return 0, errZeroDivisor
	}
	// Dividing by a power of two adds the most digits: under three for each of its own.
	longestExact := uint32(x.NumDigits() + 3*y.NumDigits())
	if outcome, err := apd.BaseContext.WithPrecision(longestExact).Quo(result, x, y); err != nil || !outcome.Inexact() {
		return outcome, err
	}
	return apd.BaseContext.WithPrecision(quotientDigits).Quo(result, x, y)
}

// remainder drops the fractions of both sides first, as jq does.
func remainder(result, x, y *apd.Decimal) (apd.Condition, error) {
	var wholeX, wholeY apd.Decimal
	x.Modf(&wholeX, nil)
	y.Modf(&wholeY, nil)
	if wholeY.IsZero() {
		return 0, errZeroDivisor
	}
	return roomy.Rem(result, &wholeX, &wholeY)
}
