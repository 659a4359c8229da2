package expr

import (
	"encoding/json"
	"fmt"
)

const (
	// maxOutput bounds the encoded size of a result.
	maxOutput = 64 << 20
	maxDepth  = 10_000

	// A value takes at least this much in JSON, and in a list in memory.
	encodedValueSize = 2
	slotSize         = 16
)

var (
	errTooLarge = fmt.Errorf("the result is larger than %d MiB", maxOutput>>20)
	errTooDeep  = fmt.Errorf("a value is nested more than %d deep", maxDepth)
)

// checkSize refuses a value before it is encoded.
func checkSize(value any) error {
	s := scale{perValue: encodedValueSize, room: maxOutput, overflow: errTooLarge}
	return s.add(value, 0)
}

// weigh gives the memory that value would take if it shared no parts, and ends
// the run if that is more than it may have.
func (a *allowance) weigh(value any) (int, error) {
	s := scale{perValue: slotSize, room: a.memory, overflow: errTooMuchMemory}
	if err := s.add(value, 0); err != nil {
		return 0, a.end(err)
	}
	return a.memory - s.room, nil
}

// scale measures values until its room is used up: parts can be shared, so a
// few steps can describe more bytes than the machine has.
type scale struct {
	perValue, room int
	overflow       error
}

func (s *scale) add(value any, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	s.room -= s.perValue
	switch v := value.(type) {
	case string:
		s.room -= len(v)
	case json.Number:
		s.room -= len(v)
	case []any:
		for _, item := range v {
			if err := s.add(item, depth+1); err != nil {
				return err
			}
		}
	case map[string]any:
		for name, item := range v {
			s.room -= s.perValue + len(name) + 1
			if err := s.add(item, depth+1); err != nil {
				return err
			}
		}
	}
	if s.room < 0 {
		return s.overflow
	}
	return nil
}
