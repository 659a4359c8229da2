// Package expr runs the jq expressions of a configuration: conditions, keys,
// promoted properties, mappings and interpolated settings. A run sees one
// document and nothing of the machine, and ends within a bounded time.
package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/itchyny/gojq"
)

// Expr is a compiled jq expression. It is safe for concurrent use.
type Expr struct {
	source string
	// uses lists the variables that source mentions; only those are built for a run.
	uses     []variable
	program  *program
	shortcut shortcut
	speller  speller
	need     *need
	equality *equality
}

// program is the compiled code. gojq keeps every regular expression that a
// code has ever run, so one that may build them from documents is renewed.
type program struct {
	code   atomic.Pointer[gojq.Code]
	renews bool
	runs   atomic.Int64
}

const runsPerRenewal = 500

var mentionsRegexp = regexp.MustCompile(`\b(test|match|capture|scan|splits?|g?sub)\b`)

// Compile checks and compiles source.
func Compile(source string) (*Expr, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	if strings.Contains(source, runVariable) {
		return nil, fmt.Errorf("%s is a reserved name", runVariable)
	}
	e := &Expr{source: source, program: &program{renews: mentionsRegexp.MatchString(source)}}
	for _, v := range variables {
		if strings.Contains(source, v.name) {
			e.uses = append(e.uses, v)
		}
	}
	if strings.Contains(source, ".#text") {
		return nil, errors.New(`.#text reads as . and a comment; write ."#text"`)
	}
	query, err := gojq.Parse(source)
	if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
		return nil, fmt.Errorf("not a jq expression: %w at character %d%s", err, syntax.Offset, quotingHint(source))
	} else if err != nil {
		return nil, err
	}
	e.shortcut, e.need, e.equality = shortcutFor(query), &need{fields: readsAll(query)}, equalityOf(query)
	if e.shortcut != nil {
		e.speller = spellerFor(query)
	}
	return e, e.compile(query)
}

func (e *Expr) compile(query *gojq.Query) error {
	names := []string{runVariable}
	for _, v := range e.uses {
		names = append(names, v.name)
	}
	code, err := gojq.Compile(query, append(rewrite(query), gojq.WithVariables(names))...)
	if err != nil {
		return withHint(err, e.source)
	}
	e.program.code.Store(code)
	return nil
}

// renewAfter also renews after one large run, which may have built any number of them.
func (e *Expr) renewAfter(run *allowance) {
	if e.program.renews && (e.program.runs.Add(1)%runsPerRenewal == 0 || run.isWatched()) {
		_ = e.compile(mustParse(e.source)) // it has compiled before
	}
}

// UnmarshalText compiles an expression in a configuration.
func (e *Expr) UnmarshalText(source []byte) error {
	compiled, err := Compile(string(source))
	if err == nil {
		*e = *compiled
	}
	return err
}

// MarshalText returns the source.
func (e Expr) MarshalText() ([]byte, error) { return []byte(e.source), nil }

// All returns the expression's results, stopping after limit of them.
func (e *Expr) All(scope *Scope, limit int) (_ []any, err error) {
	input, err := scope.input.read(&scope.Document.Message, e.need)
	if err != nil {
		return nil, err
	}
	if e.shortcut != nil && limit > 0 {
		if result, ok := e.shortcut(input); ok {
			return []any{result}, nil
		}
	}
	allowance := newAllowance(len(scope.Document.Body))
	defer e.renewAfter(allowance)
	values := []any{allowance}
	for _, v := range e.uses {
		values = append(values, v.value(scope))
	}
	defer failOnPanic("the expression", &err)
	var results []any
	run := e.program.code.Load().RunWithContext(allowance, scope.input.decoded(), values...)
	for len(results) < limit {
		result, more := run.Next()
		if !more {
			break
		}
		if err, failed := result.(error); failed {
			return nil, shortened(err)
		}
		results = append(results, result)
	}
	return results, nil
}

// shortened keeps `error(.)` from copying a whole document into a failure.
func shortened(err error) error {
	const maxLength = 1000
	if raised, ok := errors.AsType[gojq.ValueError](err); ok && checkSize(raised.Value()) != nil {
		return errors.New("the expression raised an error that is too large to show")
	}
	if message := err.Error(); len(message) > maxLength {
		return errors.New(strings.ToValidUTF8(message[:maxLength], "") + "...")
	}
	return err
}

// Optional returns the expression's only result, if it has one.
func (e *Expr) Optional(scope *Scope) (result any, found bool, err error) {
	results, err := e.All(scope, 2)
	switch {
	case err != nil || len(results) == 0:
		return nil, false, err
	case len(results) > 1:
		return nil, false, errors.New("the expression gave several results; wrap it in [ ] to make a list")
	}
	return results[0], true, checkSize(results[0])
}

// Holds evaluates a condition, which must give exactly one boolean.
func (e *Expr) Holds(scope *Scope) (bool, error) {
	results, err := e.All(scope, 2)
	switch {
	case err != nil:
		return false, err
	case len(results) == 0:
		return false, errors.New("a condition must give true or false, but this gave nothing")
	case len(results) > 1:
		return false, errors.New("a condition must give true or false, but this gave several results; use any(...) or all(...)")
	}
	holds, ok := results[0].(bool)
	if !ok {
		return false, fmt.Errorf("a condition must give true or false, but this gave %s", gojq.TypeOf(results[0]))
	}
	return holds, nil
}

// Text is a string as it is, and any other value as JSON.
func Text(value any) (string, error) {
	if text, ok := value.(string); ok {
		return text, nil
	}
	if err := checkSize(value); err != nil {
		return "", err
	}
	encoded, err := gojq.Marshal(value)
	return string(encoded), err
}
