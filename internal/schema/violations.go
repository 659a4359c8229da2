package schema

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"bitween/internal/format"
)

// Violations are the ways in which a document breaks its schema, each after its path.
type Violations []string

const mostListed, longestListed = 20, 300

func (v Violations) Error() string { return "it breaks its schema: " + v.list() }

func (v Violations) list() string {
	if len(v) > mostListed {
		return strings.Join(v[:mostListed], "; ") + "; and more"
	}
	return strings.Join(v, "; ")
}

var english = message.NewPrinter(language.English)

func violationsOf(failure error, document any, onlyText bool) (found Violations) {
	leaves := slices.Collect(leavesOf(failure))
	// In the document's order: by length first, which puts item 2 before item 10.
	slices.SortStableFunc(leaves, func(a, b *jsonschema.ValidationError) int {
		return slices.CompareFunc(a.InstanceLocation, b.InstanceLocation, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	})
	for _, leaf := range leaves {
		if len(found) > mostListed {
			break
		}
		path, value := follow(leaf.InstanceLocation, document)
		if required, ok := leaf.ErrorKind.(*kind.Required); ok {
			for _, name := range required.Missing {
				found = append(found, path+format.PathStep(name)+": is missing")
			}
			continue
		}
		cause := leaf.ErrorKind.LocalizedString(english)
		// "got string" alone would puzzle, where every value is one.
		if wrong, ok := leaf.ErrorKind.(*kind.Type); ok && onlyText && wrong.Got == "string" {
			cause += fmt.Sprintf(", which %.40q is not", value)
		}
		found = append(found, fmt.Sprintf("%.*s", longestListed, cmp.Or(path, ".")+": "+cause))
	}
	return slices.Compact(found)
}

// leavesOf yields the errors that are causes, without those that only group them.
func leavesOf(failure error) iter.Seq[*jsonschema.ValidationError] {
	return func(yield func(*jsonschema.ValidationError) bool) {
		root, _ := errors.AsType[*jsonschema.ValidationError](failure)
		for pending := []*jsonschema.ValidationError{root}; root != nil && len(pending) > 0; pending = pending[1:] {
			// The causes under propertyNames are about a name, and have no place of their own.
			if _, aboutName := pending[0].ErrorKind.(*kind.PropertyNames); len(pending[0].Causes) > 0 && !aboutName {
				pending = append(pending, pending[0].Causes...)
			} else if !yield(pending[0]) {
				return
			}
		}
	}
}

// follow finds the value at a place, and writes the place as an expression would: .lines[2].sku.
func follow(steps []string, value any) (path string, found any) {
	for _, step := range steps {
		if _, isList := value.([]any); isList {
			path = cmp.Or(path, ".") + "[" + step + "]"
		} else {
			path += format.PathStep(step)
		}
		value = child(value, step)
	}
	return path, value
}
