package expr

import (
	"fmt"
	"strings"

	"github.com/itchyny/gojq"

	"bitween/internal/format"
)

// elementText finds the 5 of <total currency="EUR">5</total>, which reads as an object.
func elementText(value any) (text string, isElement bool) {
	object, _ := value.(map[string]any)
	if text, isElement = object[format.TextKey].(string); !isElement {
		return "", false
	}
	for key := range object {
		if key != format.TextKey && !strings.HasPrefix(key, "@") {
			return "", false
		}
	}
	return text, len(object) > 1
}

func isElement(value any) bool {
	_, ok := elementText(value)
	return ok
}

func errElement(value any) error {
	return fmt.Errorf(`%s is an XML element with attributes; its value is ."#text"`, gojq.Preview(value))
}

// checkElements refuses two elements, which jq would merge or order as objects, or one with a string or number.
func checkElements(left, right any) error {
	switch l, r := isElement(left), isElement(right); {
	case l && (r || isText(right) || isNumber(right)):
		return errElement(left)
	case r && (isText(left) || isNumber(left)):
		return errElement(right)
	}
	return nil
}
