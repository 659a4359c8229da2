package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

var comparisons = map[gojq.Operator]func(left, right any) any{
	gojq.OpEq: func(left, right any) any { return equal(left, right) },
	gojq.OpNe: func(left, right any) any { return !equal(left, right) },
	gojq.OpLt: ordering(func(order int) bool { return order < 0 }),
	gojq.OpLe: ordering(func(order int) bool { return order <= 0 }),
	gojq.OpGt: ordering(func(order int) bool { return order > 0 }),
	gojq.OpGe: ordering(func(order int) bool { return order >= 0 }),
}

// comparison weighs lists and objects first. Comparing stops where either side
// ends, so the shorter one will do.
func comparison(symbol gojq.Operator) function {
	compare := comparisons[symbol]
	return binary(func(run *allowance, left, right any) any {
		if isContainer(left) && isContainer(right) {
			shorter := right
			if length(left) < length(right) {
				shorter = left
			}
			if _, err := run.weigh(shorter); err != nil {
				return err
			}
		}
		return compare(left, right)
	})
}

func equal(left, right any) bool {
	switch l := left.(type) {
	case string:
		if r, ok := right.(string); ok {
			return l == r
		}
	case []any:
		r, ok := right.([]any)
		return ok && slices.EqualFunc(l, r, equal)
	case map[string]any:
		if r, ok := right.(map[string]any); ok {
			return maps.EqualFunc(l, r, equal)
		}
		// Partners add attributes unasked, and a route must not stop matching for that.
		text, isElement := elementText(left)
		return isElement && equal(text, right)
	}
	if isContainer(right) {
		text, isElement := elementText(right)
		return isElement && equal(left, text)
	}
	if !isNumeric(left) || !isNumeric(right) {
		return left == right
	}
	if order, err := compareNumbers(left, right); err == nil {
		return order == 0
	}
	return left == right
}

func compareNumbers(left, right any) (int, error) {
	if x, y, ok := smallInts(left, right); ok {
		return cmp.Compare(x, y), nil
	}
	if isNonFinite(left) || isNonFinite(right) {
		x, y := toNumber(left, nil), toNumber(right, nil)
		for _, side := range []any{x, y} {
			if err, failed := side.(error); failed {
				return 0, err
			}
		}
		return gojq.Compare(x, y), nil
	}
	x, y, err := toDecimals(left, right)
	if err != nil {
		return 0, err
	}
	return x.Cmp(y), nil
}

// ordering makes one of < <= > >= from the orders for which it holds.
func ordering(holds func(order int) bool) func(left, right any) any {
	return func(left, right any) any {
		if left == nil || right == nil {
			return false
		}
		if x, y, ok := texts(left, right); ok {
			asText := holds(strings.Compare(x, y))
			if isNumeric(left) && isNumeric(right) {
				if order, err := compareNumbers(left, right); err == nil && holds(order) != asText {
					return ambiguousOrder(left, right, "write (.a | tonumber) < .b for numbers, or [.a] < [.b] for text")
				}
			} else if resemblesNumber(x) && resemblesNumber(y) {
				return misleadingOrder(left, right, "[.a] < [.b]")
			}
			return asText
		}
		if isNumber(left) || isNumber(right) {
			order, err := compareNumbers(left, right)
			if err != nil {
				return fmt.Errorf("cannot compare %s with %s: %w", gojq.Preview(left), gojq.Preview(right), err)
			}
			return holds(order)
		}
		if err := checkElements(left, right); err != nil {
			return err
		}
		if gojq.TypeOf(left) != gojq.TypeOf(right) {
			return fmt.Errorf("cannot compare %s with %s", gojq.Preview(left), gojq.Preview(right))
		}
		return holds(gojq.Compare(left, right))
	}
}

func ambiguousOrder(left, right any, advice string) error {
	return fmt.Errorf("%s and %s have one order as numbers and another as text; %s", gojq.Preview(left), gojq.Preview(right), advice)
}

// misleadingOrder is for the likes of "9,50" and "10,00", or "31.01.2026" and "01.02.2026".
func misleadingOrder(left, right any, asText string) error {
	return fmt.Errorf("%s and %s look like amounts or dates, but would be ordered as text; convert them with tonumber or parsedate, or write %s for text", gojq.Preview(left), gojq.Preview(right), asText)
}
