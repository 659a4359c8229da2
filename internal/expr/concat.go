package expr

import "slices"

// jq's + copies both sides, which makes appending in a loop quadratic. Past
// these lengths a result keeps room to grow in place.
const (
	longText = 1 << 10
	longList = 32
)

func (a *allowance) concatTexts(left, right string) any {
	if len(left) < longText {
		return left + right
	}
	if a.text.String() != left {
		if err := a.reserve(len(left) + len(right)); err != nil {
			return err
		}
		a.text.Reset()
		a.text.Grow(len(left) + len(right))
		a.text.WriteString(left)
	} else if a.text.Cap() < len(left)+len(right) {
		if err := a.reserve(2*a.text.Cap() + len(right)); err != nil {
			return err
		}
		a.text.Grow(len(right))
	}
	a.text.WriteString(right)
	return a.text.String()
}

// unclaimed fills the room behind a list. The first + to find it there takes the
// room; a later one on the same list finds an item instead, and copies.
type unclaimed struct{}

func (a *allowance) concatLists(left, right []any) any {
	size := len(left) + len(right)
	switch {
	case len(right) == 0:
		return left
	case len(left) < longList:
		return slices.Concat(left, right)
	case size <= cap(left) && left[:size][len(left)] == unclaimed{}:
		return append(left, right...)
	}
	capacity := size + size/4
	if err := a.reserve(capacity * slotSize); err != nil {
		return err
	}
	list := append(append(make([]any, 0, capacity), left...), right...)
	room := list[size:capacity]
	for i := range room {
		room[i] = unclaimed{}
	}
	return list
}
