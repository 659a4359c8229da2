package expr

import (
	"fmt"

	"github.com/itchyny/gojq"
)

// needsExactSum says whether `add` is a sum of numbers. Text, lists and objects
// are left to jq's, which joins them in one pass.
func needsExactSum(input any, _ []any) any {
	items, _ := input.([]any)
	amounts, elements, others := 0, 0, 0
	for _, item := range items {
		text, isText := item.(string)
		switch {
		case isNumber(item):
			return true
		case isElement(item):
			if elements++; elements > 1 {
				return errElement(item)
			}
		case item == nil, isBlank(item):
		case others == 0 && isText && resemblesNumber(text):
			amounts++
		default:
			others++
		}
	}
	if amounts > 1 && others == 0 {
		return fmt.Errorf(`add would join %s as text; write map(tonumber) | add for the sum, or join("") for the text`, gojq.Preview(input))
	}
	return false
}

func sum(input any, args []any) any {
	var total any = 0
	for _, item := range input.([]any) {
		if item == nil {
			continue
		}
		total = plus(args[0].(*allowance), total, item)
		if _, failed := total.(error); failed {
			break
		}
	}
	return total
}
