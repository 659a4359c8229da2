package trial

import (
	"context"
	"errors"
	"fmt"

	"github.com/itchyny/gojq"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// Test is an entry in a file's tests.
type Test struct {
	Name string `json:"name" required:"true" doc:"What it shows."`
	Entry
	Input     any    `json:"input,omitempty" doc:"The body: text as it is, or any other value as JSON."`
	InputFile string `json:"inputFile,omitempty" doc:"Or the file that holds it, relative to this one."`
	Envelope
	Expect *Expectation `json:"expect" required:"true" doc:"What must come of it. An error that it does not mention fails the test."`
}

// Check implements spec.Checker.
func (t *Test) Check() (problems spec.Problems) {
	if (t.Input == nil) == (t.InputFile == "") {
		problems.Add("input", "give either input or inputFile")
	}
	return problems
}

// Expectation is what must become of a message, or of a part.
type Expectation struct {
	Status        exchange.Status              `json:"status,omitempty" enum:"routed,unrouted,invalid,split" doc:"The document's status."`
	Error         string                       `json:"error,omitempty" doc:"Part of the reason that it is invalid."`
	Properties    map[string][]string          `json:"properties,omitempty" doc:"Promoted properties, by name."`
	Subscriptions []string                     `json:"subscriptions,omitempty" doc:"All the subscriptions that run. One that runs for a partner may be written name/partner, here and below."`
	Outputs       map[string]any               `json:"outputs,omitempty" doc:"By subscription: the output as a JSON value or as text; null if the mapping gives no result."`
	OutputFiles   map[string]string            `json:"outputFiles,omitempty" doc:"By subscription: the file that holds the output."`
	Settings      map[string]map[string]string `json:"settings,omitempty" doc:"By subscription: delivery settings, as they are filled in."`
	Errors        map[string]string            `json:"errors,omitempty" doc:"By subscription: part of the reason that it fails."`
	Parts         []Expectation                `json:"parts,omitempty" doc:"One of these for each part of a message that is split. At most 100."`
}

// Check implements spec.Checker.
func (e *Expectation) Check() (problems spec.Problems) {
	if e.Status == "" && e.Error == "" && e.Subscriptions == nil && e.Parts == nil && len(e.Properties)+len(e.Outputs)+len(e.OutputFiles)+len(e.Settings)+len(e.Errors) == 0 {
		problems.Add("", "expects nothing; give status, subscriptions or outputs")
	}
	if len(e.Parts) > MostParts {
		problems.Add("parts", "can have up to %d entries", MostParts)
	}
	return problems
}

// RunTests runs a file's tests against its plan. Each difference is a problem at the line that expected otherwise.
func RunTests(file *catalog.File, plan *catalog.Plan) (passed, failed int, err error) {
	if file.Tests == nil {
		return 0, 0, nil
	}
	var tests []Test
	var problems spec.Problems
	problems.Nest(catalog.TestsSection, spec.Decode(file.Tests, &tests))
	if len(problems) > 0 {
		return 0, 0, file.Explain(problems)
	}
	for i, test := range tests {
		found := test.run(file, plan)
		if len(found) > 0 {
			failed++
		}
		for _, problem := range found {
			path := spec.Join(fmt.Sprintf("%s[%d]", catalog.TestsSection, i), problem.Path)
			problems = append(problems, spec.Problem{Path: path, Message: fmt.Sprintf("in %q, %s", test.Name, problem.Message)})
		}
	}
	return len(tests) - failed, failed, file.Explain(problems.Err())
}

func (t *Test) run(file *catalog.File, plan *catalog.Plan) (problems spec.Problems) {
	body, err := t.body(file)
	if err != nil {
		problems.Add("inputFile", "%s", err)
		return problems
	}
	result, err := Try(context.Background(), plan, t.Entry, t.Around(body))
	if wrongEntry, ok := errors.AsType[spec.Problems](err); ok {
		return wrongEntry
	}
	c := comparison{file: file}
	c.compare("expect", t.Expect, result)
	return c.differences
}

func (t *Test) body(file *catalog.File) ([]byte, error) {
	if t.InputFile != "" {
		return file.ReadBeside(t.InputFile)
	}
	if text, isText := t.Input.(string); isText {
		return []byte(text), nil
	}
	return gojq.Marshal(t.Input)
}
