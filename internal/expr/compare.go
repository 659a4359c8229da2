package expr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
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
		r, ok := right.(map[string]any)
		return ok && maps.EqualFunc(l, r, equal)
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
		if gojq.TypeOf(left) != gojq.TypeOf(right) {
			return fmt.Errorf("cannot compare %s with %s", gojq.Preview(left), gojq.Preview(right))
		}
		return holds(gojq.Compare(left, right))
	}
}

func ambiguousOrder(left, right any, advice string) error {
	return fmt.Errorf("%s and %s have one order as numbers and another as text; %s", gojq.Preview(left), gojq.Preview(right), advice)
}

// rankNumbers prepares the keys of a sort: one fresh list for each item. In a
// column of numeric keys it puts each one's exact rank in its place.
func rankNumbers(input any, _ []any) any {
	rows := input.([]any)
	for column := 0; ; column++ {
		keys, exists := numericColumn(rows, column)
		if !exists {
			return rows
		}
		if err := rank(keys); err != nil {
			return err
		}
	}
}

type sortKey struct {
	cell   *any
	number *apd.Decimal
}

// numericColumn gives no keys if one is neither numeric nor null.
func numericColumn(rows []any, column int) (keys []sortKey, exists bool) {
	for _, row := range rows {
		cells := row.([]any)
		if column >= len(cells) {
			return nil, false
		}
		if cells[column] == nil {
			continue
		}
		if !isNumeric(cells[column]) {
			return nil, true
		}
		number, err := toDecimal(cells[column])
		if err != nil {
			return nil, true
		}
		keys = append(keys, sortKey{&cells[column], number})
	}
	return keys, len(rows) > 0
}

func rank(keys []sortKey) error {
	slices.SortFunc(keys, func(a, b sortKey) int { return a.number.Cmp(b.number) })
	allText := !slices.ContainsFunc(keys, func(key sortKey) bool { return isNumber(*key.cell) })
	place := 0
	for i, key := range keys {
		rises := i+1 < len(keys) && key.number.Cmp(keys[i+1].number) < 0
		if rises && allText && gojq.Compare(*key.cell, *keys[i+1].cell) > 0 {
			return ambiguousOrder(*key.cell, *keys[i+1].cell, "write sort_by(.a | tonumber) for numbers, or sort_by([.a]) for text; likewise min_by and max_by")
		}
		*key.cell = place
		if rises {
			place++
		}
	}
	return nil
}
