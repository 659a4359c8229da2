package catalog

import (
	"fmt"

	"bitween/internal/adapter"
	"bitween/internal/expr"
)

// OrderBy is an expression, or the word none.
type OrderBy struct {
	key *expr.Expr
}

const noOrder = "none"

// UnmarshalText compiles it.
func (o *OrderBy) UnmarshalText(text []byte) (err error) {
	if string(text) != noOrder {
		o.key, err = expr.Compile(string(text))
	}
	return err
}

// MarshalText returns the source.
func (o OrderBy) MarshalText() ([]byte, error) {
	if o.key == nil {
		return []byte(noOrder), nil
	}
	return o.key.MarshalText()
}

// OrderKey names the documents that one must be delivered in order with. It is empty for none.
func (t *Target) OrderKey(scope *expr.Scope) (string, error) {
	if t.OrderBy == nil {
		if grouper, ok := t.Destination.(adapter.Grouper); ok {
			if group := grouper.Group(scope); group != "" {
				return group, nil
			}
		}
		return scope.Document.Group, nil
	}
	if t.OrderBy.key == nil {
		return "", nil
	}
	value, _, err := t.OrderBy.key.Optional(scope)
	if err != nil {
		return "", fmt.Errorf("orderBy: %w", err)
	}
	if value == nil {
		return "", nil
	}
	return expr.Text(value)
}
