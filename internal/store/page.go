package store

import (
	"cmp"
	"math"

	"bitween/internal/exchange"
)

// pageArgs fills "id < ? ORDER BY id DESC LIMIT ?". A first page starts above every id.
func pageArgs(page exchange.Page) []any {
	return []any{cmp.Or(page.Before.Number, math.MaxInt64), page.Limit}
}
