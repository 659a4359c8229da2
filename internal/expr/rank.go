package expr

import (
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/itchyny/gojq"
)

// rankNumbers prepares the keys of a sort: one fresh list for each item. In a
// column of numeric keys it puts each one's exact rank in its place.
func rankNumbers(input any, _ []any) any {
	rows := input.([]any)
	for column := 0; len(rows) > 0; column++ {
		cells := make([]*any, 0, len(rows))
		for _, row := range rows {
			keys := row.([]any)
			if column >= len(keys) {
				return rows
			}
			if keys[column] != nil {
				cells = append(cells, &keys[column])
			}
		}
		if err := rankColumn(cells); err != nil {
			return err
		}
	}
	return rows
}

type sortKey struct {
	cell   *any
	number *apd.Decimal
}

// rankColumn leaves to jq a column with any key that does not look like a number.
func rankColumn(cells []*any) error {
	var keys []sortKey
	var blanks, unreadable []*any
	for _, cell := range cells {
		switch text, isText := (*cell).(string); {
		case isNumeric(*cell):
			number, err := toDecimal(*cell)
			if err != nil {
				return nil //nolint:nilerr // jq can order nan, infinite and numbers of any length
			}
			keys = append(keys, sortKey{cell, number})
		case isBlank(*cell):
			blanks = append(blanks, cell)
		case isText && resemblesNumber(text):
			unreadable = append(unreadable, cell)
		case isElement(*cell):
			return errElement(*cell)
		default:
			return nil
		}
	}
	if len(unreadable) > 0 && len(keys) > 0 {
		return misleadingOrder(*unreadable[0], *keys[0].cell, "sort_by([.a])")
	} else if len(unreadable) > 1 {
		return misleadingOrder(*unreadable[0], *unreadable[1], "sort_by([.a])")
	}
	for _, cell := range blanks {
		*cell = -1
	}
	return rank(keys)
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
