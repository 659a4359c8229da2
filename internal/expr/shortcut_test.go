package expr

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestShortcutsAgreeWithTheMachine(t *testing.T) {
	scalars := rapid.SampledFrom([]string{`null`, `true`, `false`, `1`, `1.0`, `1e9999`, `99999999999999999999`, `"1"`, `"10"`, `"9"`, `"x"`, `""`, `[1]`})
	var values *rapid.Generator[string]
	objects := rapid.Custom(func(t *rapid.T) string {
		return `{"a":` + values.Draw(t, "a") + `,"b":` + scalars.Draw(t, "b") + `}`
	})
	values = rapid.OneOf(scalars, objects)
	sides := rapid.OneOf(scalars, rapid.StringMatching(`(\.[abc]){1,3}`), rapid.StringMatching(`(\.[abc](\?|\[\]|\[0\])?){1,2}`))
	rapid.Check(t, func(t *rapid.T) {
		source := sides.Draw(t, "left")
		if rapid.Bool().Draw(t, "compares") {
			source += rapid.SampledFrom([]string{" == ", " != ", " < ", " <= ", " > ", " >= "}).Draw(t, "operator") + sides.Draw(t, "right")
		}
		e, err := Compile(source)
		require.NoError(t, err)
		scope := scopeOf(values.Draw(t, "document"))
		got, gotErr := e.All(scope, 9)
		e.shortcut = nil
		want, wantErr := e.All(scope, 9)
		require.Equal(t, wantErr, gotErr)
		require.Equal(t, asJSON(want), asJSON(got))
	})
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
