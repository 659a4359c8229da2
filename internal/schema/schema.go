// Package schema checks documents against an information type's JSON Schema.
package schema

import (
	"encoding/json"
	"errors"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"bitween/internal/format"
	"bitween/internal/spec"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	source   any
	compiled *jsonschema.Schema
}

const location = "bitween:///schema.json"

// DecodeValue implements spec.ValueDecoder.
func (s *Schema) DecodeValue(value any) (problems spec.Problems) {
	if _, isObject := value.(map[string]any); !isObject {
		problems.Add("", "must be a JSON Schema object; only a file can name one by its path")
		return problems
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.AssertFormat()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // the default one reads files
	err := checkLimits(value, new(int))
	if err == nil {
		err = compiler.AddResource(location, value)
	}
	s.source = value
	if err == nil {
		s.compiled, err = compiler.Compile(location)
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		problems.Add("", "refers to %s, but no schema is fetched; put it under $defs", outside.URL)
	} else if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		problems.Add("", "is not a valid JSON Schema: %s", violationsOf(invalid.Err, value, false).list())
	} else if err != nil {
		problems.Add("", "%s", err)
	}
	return problems
}

// MarshalJSON writes the schema as it was given.
func (s Schema) MarshalJSON() ([]byte, error) { return json.Marshal(s.source) }

// Check fails with Violations. With onlyText, text counts as a number or a
// boolean wherever the schema wants one and the text spells one.
func (s *Schema) Check(document any, onlyText bool) error {
	if err := checkLimits(document, new(int)); err != nil {
		return err
	}
	err := s.compiled.Validate(document)
	if err != nil && onlyText {
		document = format.Clone(document)
		// Again and again, since a value that has changed can select another branch of the schema.
		for err != nil && retype(document, err) {
			err = s.compiled.Validate(document)
		}
	}
	if err != nil {
		return violationsOf(err, document, onlyText)
	}
	return nil
}
