package expr

import (
	"maps"
	"slices"
	"testing"

	"github.com/itchyny/gojq"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/exchange"
	"bitween/internal/format"
)

func scopeOf(body string) *Scope {
	return NewScope(&exchange.Document{Message: exchange.Message{Body: []byte(body)}}, NewDecoder(format.Reading{}.Reader()))
}

func run(t require.TestingT, source, body string) (any, error) {
	e, err := Compile(source)
	require.NoError(t, err)
	result, _, err := e.Optional(scopeOf(body))
	return result, err
}

func TestTheMachineIsOutOfReach(t *testing.T) {
	t.Setenv("SECRET", "x")
	result, err := run(t, `[env.SECRET, $ENV.SECRET]`, `null`)
	require.NoError(t, err)
	require.Equal(t, []any{nil, nil}, result)
	for _, source := range []string{`input`, `import "a" as a; .`, runVariable} {
		_, err := Compile(source)
		require.Error(t, err, source)
	}
}

func TestANameThatNeedsQuotesIsShownWithThem(t *testing.T) {
	for source, want := range map[string]string{
		`.a.@id`: `."@id"`, `.a | .#text`: `."#text"`, `.a.tax:id`: `."tax:id"`, `.a.net-unit-price`: `."net-unit-price"`,
	} {
		_, err := Compile(source)
		require.ErrorContains(t, err, want)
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

func TestEverythingElseStaysJQ(t *testing.T) {
	const body = `{"a":[1,2,{"b":3}],"s":"ab","o":{"x":{"y":1}}}`
	for _, source := range []string{
		`.a[1] = 5`, `.a[5] = .s`, `.a[-1].b |= . + 1`, `(.a[0], .a[1]) += 10`, `.a[0:2] = [0]`, `.a[0:2][] *= (2, 3)`, `.n //= 1`, `.a[] |= empty`,
		`(.. | numbers) |= . * 2`, `(1, 2) * (3, 4)`, `.s * 2`, `.o * {x: {z: 2}}`, `setpath(["q", 1]; 2)`, `del(.a[0])`, `map_values(1)`, `with_entries(.key += "!")`,
		`def f: .a[0] * 2; f * 3`, `.s | 1 = 2`, `.o * 2`, `path(.a[0] | select(. * 2 == 2))`, `(.a[] | select(. == 1)) = 0`,
		`.a[] |= (numbers | select(. > 1))`, `.a |= (1, 2)`, `.o.x = (1, .s)`, `.o.x.y += (1, 2)`, `.o.x |= error("x")`, `map_values(strings)`, `walk(select(. != 1))`, `del(.o.x, .a[0, 2])`, `delpaths([["s"]])`,
		`pick(.a[1], .o.x)`, `fromstream(tostream)`, `getpath(["o", "x"]).y = 2`, `path(getpath(["a", 0], ["s"]))`, `.a[.a[0]] = 9`, `.a[[2]]`, `.a - [1]`, `.a | nth(1)`,
		`INDEX(.a[]; .)`, `.a | group_by(type), unique_by(type), unique, sort, min, max, flatten(1)`, `[.s, "c"] | join("-", "+"), add, @csv, @sh, index("c"), contains(["a"])`,
		`@base64 "x\(.s)", "\(.a[0, 1])\(.s, .o)", @json`, `.s | gsub("(?<c>.)"; "\(.c)-"), sub("A"; "x", "y"; "i"), [scan(".")], split(""), split("a"; null), explode`,
		`"2026-03-01 10:00:01.5" | strptime("%F %T.%f") | ., mktime, strftime("%F")`, `.s | IN("a", "ab"), IN(1)`, `(1, 2) - (3, 4), (1, 2) < (2, 1)`,
	} {
		e, err := Compile("try [" + source + "] catch \"error\"")
		require.NoError(t, err)
		got, _, err := e.Optional(scopeOf(body))
		require.NoError(t, err)
		plain, err := gojq.Parse(e.source)
		require.NoError(t, err)
		input, _ := scopeOf(body).Input()
		want, _ := plain.Run(input).Next()
		require.Equal(t, asJSON(want), asJSON(got), source)
	}
}

func asJSON(value any) string {
	encoded, _ := gojq.Marshal(value)
	return string(encoded)
}

func TestSecretTemplateQuotesNothing(t *testing.T) {
	template, err := ParseTemplate(`\(.n + "s3cret")`)
	require.NoError(t, err)
	template.HideFromErrors()
	_, err = template.Render(scopeOf(`{"n":1}`))
	require.Error(t, err)
	require.NotContains(t, err.Error(), "s3cret")
}
