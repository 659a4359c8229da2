package expr

import (
	"fmt"

	"github.com/itchyny/gojq"

	"bitween/internal/format"
)

const maxPadding = 1 << 20

// checkPath refuses to set a path that is very deep, or that would pad arrays
// with very many nulls.
func checkPath(path any, args []any) any {
	steps, _ := path.([]any)
	if len(steps) > maxDepth {
		return errTooDeep
	}
	value, padding := args[0], 0
	for _, step := range steps {
		object, _ := value.(map[string]any)
		array, _ := value.([]any)
		value = nil
		if name, ok := step.(string); ok {
			value = object[name]
		} else if index, ok := gojq.ToInt(step); ok && index >= len(array) {
			if index-len(array) > maxPadding-padding {
				return fmt.Errorf("the index %d is too far past the end of its array", index)
			}
			padding += index - len(array)
		} else if ok && index >= -len(array) {
			value = array[(index+len(array))%len(array)]
		}
	}
	return path
}

// privateCopy is for deleting from: gojq then writes to every list and object in
// the value, and other runs are reading the document and the constants.
func privateCopy(input any, args []any) any {
	if err := copies(2)(args[0].(*allowance), input, nil); err != nil {
		return err
	}
	return format.Clone(input)
}

// checkIndex passes on the computed index of `.[index]`. What it indexes is not
// at hand, so a list, which would be searched for, is only weighed.
func checkIndex(index any, args []any) any {
	if _, isList := index.([]any); isList {
		if _, err := args[0].(*allowance).weigh(index); err != nil {
			return err
		}
	}
	return index
}
