package expr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"
)

// Template is a text setting that may interpolate expressions: `orders.\(.country)`.
// The zero Template renders as the empty string.
type Template struct {
	source string
	parts  []Part
	secret bool
}

// Part is a template's literal text, or one of its expressions.
type Part struct {
	Text string
	Expr *Expr
}

// Source is the part as it was written.
func (p Part) Source() string {
	if p.Expr != nil {
		return `\(` + p.Expr.source + `)`
	}
	return p.Text
}

// ParseTemplate compiles source. Only `\(` is special in it.
func ParseTemplate(source string) (Template, error) {
	t := Template{source: source}
	for rest := source; rest != ""; {
		literal, tail, interpolates := strings.Cut(rest, `\(`)
		if literal != "" {
			t.parts = append(t.parts, Part{Text: literal})
		}
		if !interpolates {
			break
		}
		end := closingParenthesis(tail)
		if end < 0 {
			return Template{}, errors.New(`\( must hold a jq expression and be closed by )`)
		}
		compiled, err := Compile(tail[:end])
		if err != nil {
			return Template{}, err
		}
		t.parts, rest = append(t.parts, Part{Expr: compiled}), tail[end+1:]
	}
	return t, nil
}

// closingParenthesis finds the first ")" that a whole expression precedes,
// which leaves strings and nesting to jq's own parser.
func closingParenthesis(text string) int {
	for i, c := range text {
		if c == ')' {
			if _, err := gojq.Parse(text[:i]); err == nil {
				return i
			}
		}
	}
	return -1
}

// UnmarshalText compiles a template in a configuration.
func (t *Template) UnmarshalText(source []byte) (err error) {
	*t, err = ParseTemplate(string(source))
	return err
}

// MarshalText returns the source.
func (t Template) MarshalText() ([]byte, error) { return []byte(t.source), nil }

// IsZero reports whether the setting was left out or empty.
func (t Template) IsZero() bool { return t.source == "" }

// Parts returns the template's pieces in order.
func (t Template) Parts() []Part { return t.parts }

// Literal returns the template's text if it interpolates nothing.
func (t Template) Literal() (string, bool) {
	return t.source, !strings.Contains(t.source, `\(`)
}

// Render fills in the template.
func (t Template) Render(scope *Scope) (string, error) {
	return t.RenderEscaped(scope, func(_, value string) (string, error) { return value, nil })
}

// RenderEscaped fills in the template, passing each interpolated value through
// escape, which is also given the text before it.
func (t Template) RenderEscaped(scope *Scope, escape func(before, value string) (string, error)) (string, error) {
	if literal, ok := t.Literal(); ok {
		return literal, nil
	}
	var out strings.Builder
	for _, part := range t.parts {
		text := part.Text
		if part.Expr != nil {
			var err error
			if text, err = part.Expr.interpolate(scope); err == nil {
				text, err = escape(out.String(), text)
			}
			if err != nil {
				return "", t.explain(part, err)
			}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

// HideFromErrors marks a template that may hold a secret. Its errors then quote
// neither an expression nor jq's complaint, which quotes values.
func (t *Template) HideFromErrors() { t.secret = true }

func (t Template) explain(part Part, err error) error {
	switch {
	case !t.secret:
		return fmt.Errorf("%s: %w", part.Source(), err)
	case errors.As(err, new(runError)):
		return errors.New("an expression in it failed on this document; since the setting is secret, no more is shown")
	}
	return err
}

type runError struct{ error }

func (e *Expr) interpolate(scope *Scope) (string, error) {
	value, _, err := e.Optional(scope)
	if err != nil {
		return "", runError{err}
	}
	if value == nil {
		return "", errors.New(`the value is null; give a fallback with // "..." if that is expected`)
	}
	return Text(value)
}
