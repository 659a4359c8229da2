package routing

import (
	"fmt"
	"slices"

	"bitween/internal/exchange"
	"bitween/internal/expr"
)

const (
	maxPromotedValues = 1000
	maxPromotedLength = 1000
)

// promote sets a document's properties. One that cannot be had is noted, and stops nothing.
func promote(scope *expr.Scope, promoted map[string]*expr.Expr) {
	document := scope.Document
	for name, expression := range promoted {
		values, err := promotedValues(scope, expression)
		if err != nil {
			document.Notes = append(document.Notes, fmt.Sprintf("promoted.%s: %s", name, err))
		}
		if len(values) > 0 {
			if document.Properties == nil {
				document.Properties = make(exchange.Properties, len(promoted))
			}
			document.Properties[name] = values
		}
	}
	slices.Sort(document.Notes)
}

// promotedValues takes several results, or one list, as several values.
func promotedValues(scope *expr.Scope, expression *expr.Expr) (values []string, err error) {
	results, err := expression.All(scope, maxPromotedValues+1)
	if len(results) == 1 {
		if list, isList := results[0].([]any); isList {
			results = list
		}
	}
	if len(results) > maxPromotedValues {
		results, err = results[:maxPromotedValues], fmt.Errorf("only the first %d values are kept", maxPromotedValues)
	}
	for _, result := range results {
		if result == nil {
			continue
		}
		if value, tooLarge := expr.Text(result); tooLarge != nil || len(value) > maxPromotedLength {
			err = fmt.Errorf("a value of over %d bytes is not kept", maxPromotedLength)
		} else if !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values, err
}
