package expr

import (
	"fmt"
	"strings"
	"testing"

	"bitween/internal/exchange"
	"bitween/internal/format"

	"github.com/itchyny/gojq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func documents() *rapid.Generator[string] {
	var values *rapid.Generator[string]
	values = rapid.OneOf(scalars, rapid.Custom(func(t *rapid.T) string {
		shape := rapid.SampledFrom([]string{`{"a":%s,"b":%s}`, `{"c":%s, "\u0061":%s}`, `{"a":%s,"a":%s}`, `[%s,%s]`, `[{"a":%s},{"b":%s}]`}).Draw(t, "shape")
		return fmt.Sprintf(shape, values.Draw(t, "first"), rapid.OneOf(scalars, scalars, values).Draw(t, "second"))
	}))
	return values
}

var scalars = rapid.SampledFrom([]string{`null`, `true`, `false`, `0`, `-0`, `1`, `1.0`, `1e9999`, `99999999999999999999`, `"1"`, `"10"`, `"9"`, `"x"`, `"<\"\\~"`, `"\u00e9\n"`, `"é"`, `"\/"`, ` "<&>" `, `""`, `[1]`, `[]`, `{}`, `{"#text":"1","@a":"x"}`})

// expressions fills each _ of the forms with another expression.
func expressions(forms ...string) *rapid.Generator[string] {
	var build func(t *rapid.T, depth int) string
	leaves := rapid.OneOf(scalars, rapid.StringMatching(`(\.[abc]){1,2}`), rapid.StringMatching(`(\.[abc]){1,2}`), rapid.StringMatching(`(\."?a"?(\?|\[\]|\[0\])?){1,2}|\.`).Filter(func(s string) bool {
		_, err := gojq.Parse(s)
		return err == nil
	}))
	build = func(t *rapid.T, depth int) string {
		if depth == 0 {
			return leaves.Draw(t, "leaf")
		}
		form := rapid.SampledFrom(forms).Draw(t, "form")
		for strings.Contains(form, "_") {
			form = strings.Replace(form, "_", build(t, rapid.IntRange(0, depth-1).Draw(t, "depth")), 1)
		}
		return form
	}
	return rapid.Custom(func(t *rapid.T) string { return build(t, 3) })
}

// The machine on the whole document is the standard for shortcuts, and for decoding only what is read.
func TestShortcutsAndPickingChangeNoResult(t *testing.T) {
	sources := expressions(`(_ == _)`, `(_ != _)`, `(_ < _)`, `(_ and _)`, `(_ or _)`, `{a, "b": (_)}`, `{"c", k: (_), k: (_)}`, `[.a[] | _]`, `[.[] | _]`, `(_ | _)`, `(_, _)`, `(_ // _)`,
		`(_ + _)`, `select(_)`, `map(_)`, `(_).a`, `(_)[]?`, `if _ then _ end`, `if _ then _ elif _ then _ else _ end`, `(_ as $x | [$x, _])`, `"\(_)"`, `(_ | length)`, `.[_]`, `.a["\(_)"]`, `(.a = _)`, `{(_): 1}`)
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			e, err := Compile(sources.Draw(t, "source"))
			require.NoError(t, err)
			body := documents().Draw(t, "document")
			got, gotErr := e.All(scopeOf(body), 20)
			spelt, isSpelt := e.QuickJSON(scopeOf(body))
			e.shortcut, e.need = nil, &need{fields: format.Everything}
			want, wantErr := e.All(scopeOf(body), 20)
			require.Equal(t, fmt.Sprint(wantErr), fmt.Sprint(gotErr))
			require.Equal(t, asJSON(want), asJSON(got))
			if isSpelt {
				require.Equal(t, asJSON(want), "["+string(spelt)+"]")
			}
		}
	})
}

func TestOddSyntaxSeesTheWholeDocument(t *testing.T) {
	const body = `{"a":{"x":1,"b":[2,3]},"k":"x","n":1,"l":[{"x":4},{"x":5}],"s":"\ud800"}`
	for _, source := range []string{
		`.a["\(.k)"]`, `.a."\(.k)"`, `.a[.k]`, `.a["x"]`, `.a."b"[-1]`, `.l[.n:]`, `.l[-.n]`, `.l[]["\(.k)"]?`, `$headers["\(.k)"]`, `{"x":7}["\(.k)"]`,
		`.k as $x | {$x}`, `{"\(.k)"}`, `@base64 "\(.k)"`, `[..]`, `try .k.x catch .`, `reduce .l[] as $i (.n; . + $i.x)`, `.l as [$v] ?// $v | $v`,
		`-.n`, `if .n == 2 then 1 end`, `(.l[] | select(.x == 4)).x = .n`, `path(.l[] | select(.x == 5))`, `.l |= map(.x)`, `(.z // .a).x`, `.s`,
	} {
		e, err := Compile(source)
		require.NoError(t, err, source)
		got, gotErr := e.All(scopeOf(body), 20)
		e.shortcut, e.need = nil, &need{fields: format.Everything}
		want, wantErr := e.All(scopeOf(body), 20)
		assert.Equal(t, fmt.Sprint(asJSON(want), wantErr), fmt.Sprint(asJSON(got), gotErr), source)
	}
}

func TestADecoderLearnsWhatIsRead(t *testing.T) {
	decoder := NewDecoder(format.Reading{}.Reader())
	scope := func() *Scope {
		return NewScope(&exchange.Document{Message: exchange.Message{Body: []byte(`{"a":1,"b":[{"c":2,"d":3}],"e":4}`)}}, decoder)
	}
	first := scope()
	for source, want := range map[string]string{`.a`: `1`, `.b[].c`: `2`} {
		e, _ := Compile(source)
		got, _, _ := e.Optional(first)
		require.Equal(t, want, asJSON(got))
	}
	second := scope()
	require.NoError(t, second.Check())
	require.Equal(t, `{"a":1,"b":[{"c":2}]}`, asJSON(second.input.decoded()))
}

func TestASieveLeavesOutOnlyWhatIsFalse(t *testing.T) {
	conditions := rapid.OneOf(expressions(`(_ == _)`, `(_ and _)`, `(_ or _)`), rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(`.a == %s or .a == %s and .b > 0`, scalars.Draw(t, "one"), scalars.Draw(t, "other"))
	}))
	var leftOut int
	rapid.Check(t, func(t *rapid.T) {
		var sieve Sieve
		var all []*Expr
		for i, source := range rapid.SliceOfN(conditions, 10, 10).Draw(t, "conditions") {
			e, err := Compile(source)
			require.NoError(t, err)
			all = append(all, e)
			sieve.Add(i, e)
		}
		scope := scopeOf(documents().Draw(t, "document"))
		kept := sieve.Sift(scope)
		for i, e := range all {
			if holds, err := e.Holds(scope); holds || err != nil {
				require.Contains(t, kept, i, e.source)
			}
		}
		leftOut += len(all) - len(kept)
	})
	require.NotZero(t, leftOut)
}

var everyday = map[string]string{
	"path":      `.orderId`,
	"condition": `.country != "XX"`,
	"mapping":   `{id: .orderId, customer: .customer.name, items: [.lines[] | {sku, qty: .quantity}]}`,
	"total":     `[.lines[] | .price * .quantity] | add | round(2)`,
}

func BenchmarkRun(b *testing.B) {
	line := `{"sku":"AB-1","quantity":3,"price":19.90}`
	scope := scopeOf(`{"orderId":"SO-1","country":"DE","customer":{"name":"Ada"},"lines":[` + strings.Repeat(line+",", 7) + line + `]}`)
	for name, source := range everyday {
		e, err := Compile(source)
		require.NoError(b, err)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _, _ = e.Optional(scope)
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	for name, source := range everyday {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = Compile(source)
			}
		})
	}
}
