package expr

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/exchange"
	"bitween/internal/format"
)

func scopeOf(body string) *Scope {
	return NewScope(&exchange.Document{Message: exchange.Message{Body: []byte(body)}}, format.Named("json"))
}

func run(t *testing.T, source, body string) (any, error) {
	e, err := Compile(source)
	require.NoError(t, err)
	result, _, err := e.Optional(scopeOf(body))
	return result, err
}

func TestRunawayExpressionsEnd(t *testing.T) {
	for source, cause := range map[string]string{
		`def f: f; f`:                        "ran too long",
		`def f: 1 + f; f`:                    "ran too long",
		`try (def f: f; f) catch 1`:          "ran too long",
		`[range(1e12)]`:                      "ran too long",
		`range(1e12)`:                        "several results",
		`reduce range(60) as $i (1; [., .])`: "larger than 64 MiB",
		`reduce range(20000) as $i (1; [.])`: "nested",
	} {
		_, err := run(t, source, `null`)
		require.ErrorContains(t, err, cause, source)
	}
}

func TestLargeDocumentsGetTheStepsTheyNeed(t *testing.T) {
	result, err := run(t, `[.[] | {n: (.n + 1)}] | length`, `[`+strings.Repeat(`{"n":1},`, 300_000)+`{"n":1}]`)
	require.NoError(t, err)
	require.Equal(t, 300_001, result)
}

func TestTheMachineIsOutOfReach(t *testing.T) {
	t.Setenv("SECRET", "x")
	result, err := run(t, `[env.SECRET, $ENV.SECRET]`, `null`)
	require.NoError(t, err)
	require.Equal(t, []any{nil, nil}, result)
	for _, source := range []string{`input`, `import "a" as a; .`} {
		_, err := Compile(source)
		require.Error(t, err, source)
	}
}

func TestConditionNeedsOneBoolean(t *testing.T) {
	for _, source := range []string{`.missing`, `1`, `empty`, `true, true`} {
		e, err := Compile(source)
		require.NoError(t, err)
		_, err = e.Holds(scopeOf(`{}`))
		require.ErrorContains(t, err, "must give true or false", source)
	}
}

func TestTemplateKeepsLiteralsAndFillsExpressions(t *testing.T) {
	expressions := map[string]string{`.a`: "x", `.n`: "1.50", `(.a) + ")"`: "x)", `"\(.a)\"("`: `x"(`, `.none // "-"`: "-"}
	rapid.Check(t, func(t *rapid.T) {
		var source, want string
		for range rapid.IntRange(0, 4).Draw(t, "parts") {
			literal := rapid.StringMatching(`([a-z"(). ]|\\n)*`).Draw(t, "literal")
			expression := rapid.SampledFrom(slices.Sorted(maps.Keys(expressions))).Draw(t, "expression")
			source, want = source+literal+`\(`+expression+`)`, want+literal+expressions[expression]
		}
		template, err := ParseTemplate(source)
		require.NoError(t, err)
		got, err := template.Render(scopeOf(`{"a":"x","n":1.50}`))
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
