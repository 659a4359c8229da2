package expr

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/exchange"
	"bitween/internal/format"
)

func scopeOf(body string) *Scope {
	return NewScope(&exchange.Document{Message: exchange.Message{Body: []byte(body)}}, format.Reading{}.Reader())
}

func run(t require.TestingT, source, body string) (any, error) {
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
		`.[5e8] = 1`:                         "too far past",
		`.a[5e8].b += 1`:                     "too far past",
		`setpath([5e8]; 1)`:                  "too far past",
		`1e9 * "x"`:                          "larger than 64 MiB",
		`["x"] | .[] *= 1e9`:                 "larger than 64 MiB",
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

func TestGuardsChangeNoResult(t *testing.T) {
	const body = `{"a":[1,2,{"b":3}],"s":"ab","o":{"x":{"y":1}}}`
	for _, source := range []string{
		`.a[1] = 5`, `.a[5] = .s`, `.a[-1].b |= . + 1`, `(.a[0], .a[1]) += 10`, `.a[0:2] = [0]`, `.a[0:2][] *= (2, 3)`, `.n //= 1`, `.a[] |= empty`,
		`(.. | numbers) |= . * 2`, `(1, 2) * (3, 4)`, `.s * 2`, `.o * {x: {z: 2}}`, `setpath(["q", 1]; 2)`, `del(.a[0])`, `map_values(1)`, `with_entries(.key += "!")`,
		`def f: .a[0] * 2; f * 3`, `.s | 1 = 2`, `.o * 2`, `path(.a[0] | select(. * 2 == 2))`, `(.a[] | select(. == 1)) = 0`,
	} {
		e, err := Compile("try [" + source + "] catch \"error\"")
		require.NoError(t, err)
		got, _, err := e.Optional(scopeOf(body))
		require.NoError(t, err)
		plain, err := gojq.Parse(e.source)
		require.NoError(t, err)
		input, _ := scopeOf(body).Input()
		want, _ := plain.Run(input).Next()
		require.Equal(t, want, got, source)
	}
}

func TestSecretTemplateQuotesNothing(t *testing.T) {
	template, err := ParseTemplate(`\(.n + "s3cret")`)
	require.NoError(t, err)
	template.HideFromErrors()
	_, err = template.Render(scopeOf(`{"n":1}`))
	require.Error(t, err)
	require.NotContains(t, err.Error(), "s3cret")
}
