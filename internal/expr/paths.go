package expr

import (
	"fmt"

	"github.com/itchyny/gojq"
)

const maxPadding = 1 << 20

// checkPath refuses a path that would pad an array with very many nulls.
func checkPath(path any, args []any) any {
	steps, _ := path.([]any)
	value := args[0]
	for _, step := range steps {
		object, _ := value.(map[string]any)
		array, _ := value.([]any)
		value = nil
		if name, ok := step.(string); ok {
			value = object[name]
		} else if index, ok := gojq.ToInt(step); ok && index > len(array)+maxPadding {
			return fmt.Errorf("the index %d is too far past the end of its array", index)
		} else if ok && index >= -len(array) && index < len(array) {
			value = array[(index+len(array))%len(array)]
		}
	}
	return path
}
