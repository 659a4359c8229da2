package schema

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// mostValues bounds the validator's memory: it keeps an error for each value that fails.
const mostValues = 2_000_000

var (
	errHugeNumber    = errors.New("it has a number of over 1,000 digits, or with an exponent beyond 999, which a schema cannot judge")
	errTooManyValues = errors.New("it has over 2,000,000 values, which is more than a schema can judge; split it")
)

// checkLimits also keeps from the validator the numbers that it would take seconds over, or crash on.
func checkLimits(value any, seen *int) error {
	*seen++
	if *seen > mostValues {
		return errTooManyValues
	}
	switch v := value.(type) {
	case json.Number:
		exponent := strings.IndexAny(string(v), "eE")
		if len(v) > 1000 || exponent >= 0 && len(strings.TrimLeft(string(v[exponent+1:]), "+-0")) > 3 {
			return errHugeNumber
		}
	case []any:
		for _, item := range v {
			if err := checkLimits(item, seen); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, item := range v {
			if err := checkLimits(item, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// retype changes each text that failed for not being a number, a boolean or null into the value that it spells.
func retype(document any, failure error) (changed bool) {
	for leaf := range leavesOf(failure) {
		wanted := wantedTypes(leaf.ErrorKind)
		if len(wanted) == 0 || len(leaf.InstanceLocation) == 0 {
			continue
		}
		parent, last := document, len(leaf.InstanceLocation)-1
		for _, step := range leaf.InstanceLocation[:last] {
			parent = child(parent, step)
		}
		text, isText := child(parent, leaf.InstanceLocation[last]).(string)
		if value, spelt := spelling(text, wanted); isText && spelt {
			setChild(parent, leaf.InstanceLocation[last], value)
			changed = true
		}
	}
	return changed
}

// wantedTypes are those that a failed type, enum or const takes.
func wantedTypes(failure jsonschema.ErrorKind) []string {
	switch f := failure.(type) {
	case *kind.Type:
		return f.Want
	case *kind.Enum:
		return typesOf(f.Want...)
	case *kind.Const:
		return typesOf(f.Want)
	}
	return nil
}

func typesOf(values ...any) (types []string) {
	for _, value := range values {
		switch value.(type) {
		case nil:
			types = append(types, "null")
		case bool:
			types = append(types, "boolean")
		case json.Number, int, float64:
			types = append(types, "number")
		}
	}
	return types
}

// decimal is a numeric string of expressions, within what checkLimits allows.
var decimal = regexp.MustCompile(`^[+-]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})([eE][+-]?\d{1,3})?$`)

func spelling(text string, wanted []string) (value any, ok bool) {
	text = strings.TrimSpace(text)
	truth, notBoolean := strconv.ParseBool(strings.ToLower(text))
	switch {
	case decimal.MatchString(text) && (slices.Contains(wanted, "number") || slices.Contains(wanted, "integer")):
		return json.Number(text), true
	case notBoolean == nil && slices.Contains(wanted, "boolean"):
		return truth, true
	}
	return nil, text == "" && slices.Contains(wanted, "null")
}

func child(parent any, step string) any {
	if list, isList := parent.([]any); isList {
		index, _ := strconv.Atoi(step)
		return list[index]
	}
	object, _ := parent.(map[string]any)
	return object[step]
}

func setChild(parent any, step string, value any) {
	switch p := parent.(type) {
	case []any:
		index, _ := strconv.Atoi(step)
		p[index] = value
	case map[string]any:
		p[step] = value
	}
}
