package expr

import (
	"fmt"
	"slices"

	"github.com/itchyny/gojq"
)

// Sieve finds, among many conditions, those that may hold for a document,
// without running the others. It knows the conditions that begin by asking for
// a field to equal a constant; any other may always hold.
type Sieve struct {
	always []int
	fields []*sievedField
}

type sievedField struct {
	names   []string
	reading *Expr
	byValue map[any][]int
	all     []int
}

// equality says that a condition is false unless a field has one of some values.
type equality struct {
	path   *gojq.Query
	values []any
}

// equalityOf takes a query as it was parsed, and gives nil for most.
func equalityOf(q *gojq.Query) *equality {
	switch {
	case len(q.FuncDefs) > 0:
	case q.Term != nil && q.Term.Type == gojq.TermTypeQuery && q.Term.SuffixList == nil:
		return equalityOf(q.Term.Query)
	case q.Op == gojq.OpAnd:
		return equalityOf(q.Left)
	case q.Op == gojq.OpOr:
		left, right := equalityOf(q.Left), equalityOf(q.Right)
		if left != nil && right != nil && slices.Equal(fieldNames(left.path.Term), fieldNames(right.path.Term)) {
			return &equality{left.path, append(left.values, right.values...)}
		}
	case q.Op == gojq.OpEq:
		if value, ok := constantOf(q.Right.Term); ok && fieldNames(q.Left.Term) != nil {
			return &equality{q.Left, []any{value}}
		}
	}
	return nil
}

// Add puts a condition, which may be nil, under a number. Several may share one.
func (s *Sieve) Add(number int, condition *Expr) {
	if condition == nil || condition.equality == nil {
		s.always = append(s.always, number)
		return
	}
	names := fieldNames(condition.equality.path.Term)
	i := slices.IndexFunc(s.fields, func(f *sievedField) bool { return slices.Equal(f.names, names) })
	if i < 0 {
		reading, err := Compile(fmt.Sprint(condition.equality.path))
		if err != nil {
			s.Add(number, nil)
			return
		}
		i, s.fields = len(s.fields), append(s.fields, &sievedField{names: names, reading: reading, byValue: map[any][]int{}})
	}
	field := s.fields[i]
	field.all = append(field.all, number)
	for _, value := range condition.equality.values {
		field.byValue[sieveKey(value)] = append(field.byValue[sieveKey(value)], number)
	}
}

// Sift returns, in order, the numbers of the conditions that may hold or fail.
func (s *Sieve) Sift(scope *Scope) []int {
	numbers := slices.Clone(s.always)
	for _, field := range s.fields {
		if value, _, err := field.reading.Optional(scope); err != nil {
			numbers = append(numbers, field.all...)
		} else if text, isElement := elementText(value); isElement {
			numbers = append(numbers, field.byValue[sieveKey(text)]...)
		} else if !isContainer(value) {
			numbers = append(numbers, field.byValue[sieveKey(value)]...)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// sieveKey is the same for two values that are equal, such as "50" and 50.0.
func sieveKey(value any) any {
	if isNumeric(value) {
		if number, err := toDecimal(value); err == nil {
			rough, _ := number.Float64()
			return rough
		}
	}
	return value
}
