package expr

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var numerals = rapid.OneOf(
	rapid.StringMatching(`-?[0-3](\.[05]0?)?`),
	rapid.StringMatching(`-?(0|[1-9][0-9]{0,10})`),
	rapid.StringMatching(`-?(0|[1-9][0-9]{0,25})(\.0{0,4}[0-9]{1,25})?(e-?[0-9]{1,2})?`),
	rapid.SampledFrom([]string{"2147483647", "-2147483648", "9223372036854775807", "-9223372036854775808", "9007199254740993", "1125899906842624"}),
)

func rational(t *rapid.T, numeral string) *big.Rat {
	r, ok := new(big.Rat).SetString(numeral)
	require.True(t, ok, numeral)
	return r
}

func evaluate(t *rapid.T, source, body string) string {
	result, err := run(t, source, body)
	require.NoError(t, err, source)
	text, err := Text(result)
	require.NoError(t, err)
	return text
}

// operands draws two numbers, and the ways to write them: in the document or as
// literals, and at most one as a string.
func operands(t *rapid.T) (x, y *big.Rat, left, right, body string) {
	a, b := numerals.Draw(t, "a"), numerals.Draw(t, "b")
	left = rapid.SampledFrom([]string{".a", "(" + a + ")", `"` + a + `"`}).Draw(t, "left")
	rights := []string{".b", "(" + b + ")", `("` + b + `" | tonumber)`}
	if left[0] != '"' {
		rights = append(rights, `" `+b+`"`)
	}
	return rational(t, a), rational(t, b), left, rapid.SampledFrom(rights).Draw(t, "right"), fmt.Sprintf(`{"a":%s,"b":%s}`, a, b)
}

func TestArithmeticIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y, left, right, body := operands(t)
		for form, want := range map[string]*big.Rat{
			"%s + %s": new(big.Rat).Add(x, y), "[%s] | .[0] += $right | .[0] # %s": new(big.Rat).Add(x, y), "add(%s, null, %s)": new(big.Rat).Add(x, y),
			"%s - %s": new(big.Rat).Sub(x, y), "[%s] | .[0] -= $right | .[0] # %s": new(big.Rat).Sub(x, y), "-%s + (%s | tonumber)": new(big.Rat).Sub(y, x),
			"%s * %s": new(big.Rat).Mul(x, y), "[%s] | .[0] *= $right | .[0] # %s": new(big.Rat).Mul(x, y),
		} {
			got := evaluate(t, right+" as $right | "+fmt.Sprintf(form, left, right), body)
			require.Regexp(t, `^(0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d*[1-9])$`, got, form)
			require.Equal(t, want.String(), rational(t, got).String(), form)
		}
	})
}

func TestQuotientsAreExactOrWithin34Digits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y, left, right, body := operands(t)
		if y.Sign() == 0 {
			_, err := run(t, left+" / "+right, body)
			require.ErrorIs(t, err, errZeroDivisor)
			return
		}
		want := new(big.Rat).Quo(x, y)
		miss := new(big.Rat).Sub(rational(t, evaluate(t, left+" / "+right, body)), want)
		if _, ends := want.FloatPrec(); ends {
			require.Zero(t, miss.Sign())
		} else {
			require.LessOrEqual(t, miss.Abs(miss.Quo(miss, want)).Cmp(rational(t, "5e-34")), 0)
		}
		if divisor := whole(y); divisor.Sign() != 0 {
			require.Equal(t, new(big.Int).Rem(whole(x), divisor).String(), evaluate(t, left+" % "+right, body))
		}
	})
}

func whole(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

func TestComparisonsAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y, left, right, body := operands(t)
		order := x.Cmp(y)
		for operator, want := range map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0} {
			require.Equal(t, fmt.Sprint(want), evaluate(t, left+operator+right, body), operator)
			require.Equal(t, fmt.Sprint(operator == "!="), evaluate(t, left+operator+".missing", body), operator)
			require.Equal(t, fmt.Sprint(operator == "!="), evaluate(t, "null"+operator+right, body), operator)
		}
		require.Equal(t, fmt.Sprint(order == 0), evaluate(t, "IN({n: ["+left+"]}; {n: ["+right+"]})", body))
	})
}

func TestRoundingIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, _, left, _, body := operands(t)
		places := rapid.IntRange(0, 6).Draw(t, "places")
		rounded := func(places int) string { return rational(t, x.FloatString(places)).FloatString(places) }
		floor := new(big.Int).Div(x.Num(), x.Denom())
		ceil := new(big.Int).Div(new(big.Int).Neg(x.Num()), x.Denom())
		for function, want := range map[string]string{
			fmt.Sprintf("round(%d)", places): rounded(places), "round": rounded(0),
			"floor": floor.String(), "ceil": ceil.Neg(ceil).String(), "trunc": whole(x).String(),
		} {
			require.Equal(t, want, evaluate(t, left+" | "+function, body), function)
		}
		require.Zero(t, new(big.Rat).Abs(x).Cmp(rational(t, evaluate(t, left+" | abs", body))))
	})
}

func TestSortingIsExactAndStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOf(numerals).Draw(t, "items")
		body := "[" + strings.Join(items, ",") + "]"
		slices.SortStableFunc(items, func(a, b string) int { return rational(t, a).Cmp(rational(t, b)) })
		require.Equal(t, "["+strings.Join(items, ",")+"]", evaluate(t, "sort", body))
		require.Equal(t, "true", evaluate(t, "[min, max] == (sort | [first, last])", body))
	})
}

func TestAmountsAreNotSilentlyTakenForTextOrObjects(t *testing.T) {
	const elements = `{"#text": "5", "@c": "EUR"} as $five | {"#text": "10", "@c": "EUR"} as $ten | `
	for source, want := range map[string]string{
		`[$five == 5.0, "5" == $five, $five != "10", $five == $ten, $five == null, $five == ["5"]]`: `[true,true,true,false,false,false]`,
		`[$five + {"@c": "GBP"}, $five + {"#text": "6"}, $five + null] | map(."#text")`:             `["5","6","5"]`,
		`$five + $ten`:                                   `error: ."#text"`,
		`2 * $five`:                                      `error: ."#text"`,
		`$five > $ten`:                                   `error: ."#text"`,
		`[$five, $ten] | add`:                            `error: ."#text"`,
		`[$five, $ten] | max`:                            `error: ."#text"`,
		`$five | tonumber`:                               `error: ."#text"`,
		`["9.50", 10, "", null] | sort`:                  `[null,"","9.50",10]`,
		`["9.50", "10.00", ""] | max`:                    `error: another as text`,
		`["9,50", "10,00"] | max`:                        `error: ordered as text`,
		`["9,50", 100] | max`:                            `error: ordered as text`,
		`["9,50", "10,00"] | sort_by([.])`:               `["10,00","9,50"]`,
		`"31.01.2026" < "01.02.2026"`:                    `error: ordered as text`,
		`"2026-01-31" < "2026-02-01"`:                    `true`,
		`"1 234,50" + " 5,00"`:                           `error: would join`,
		`["1'234.50", "5.00-"] | add`:                    `error: would join`,
		`"1.5" + "-" + "2"`:                              `"1.5-2"`,
		`"5.00-" * 2`:                                    `error: sign comes first`,
		`"5.00-" | sub("(?<n>[0-9.,]+)-"; "-\(.n)") * 2`: `-10`,
		`"N/A" * 1.19`:                                   `error: not a number`,
		`"" / "2"`:                                       `error: empty field`,
		`"10" / ""`:                                      `error: empty field`,
		`"12 EUR" / "2"`:                                 `error: not a number`,
		`"5." * 2`:                                       `10`,
	} {
		expect(t, elements+source, want)
	}
}

func TestNumberEdges(t *testing.T) {
	for source, want := range map[string]string{
		`[.5, 1., 1.e2, 1e3, 0.0000001, -0.0, 19.90, -1.50]`:      `[0.5,1,100,1000,0.0000001,0.0,19.90,-1.50]`,
		`[10, 20, 30] | [.[0.5 * 2], .[-1], .[1.0:], .[-(1)]]`:    `[20,30,[20,30],30]`,
		`[range(1.5 * 2)], [limit(1.0; 7, 8)] | select(length>1)`: `[0,1,2]`,
		`[0.1 + 0.2, 0.3, 0.30] | unique | length`:                `1`,
		`[0.1 + 0.2, 0.3, 1] | group_by(.) | map(length)`:         `[2,1]`,
		`0.1 - 0.4 | [tostring, length, "\(.)"]`:                  `["-0.3",0.3,"-0.3"]`,
		`[infinite > "1", -infinite < 1, nan == nan, 1/infinite]`: `[true,true,false,0]`,
		`pow(2; 0.5) * 1`: `1.4142135623730951`,
		`[{a: "1.5", b: 2}, [], ["a", "1"]] | map(add)`:     `[3.5,null,"a1"]`,
		`[null, 2, "1"] | sort`:                             `[null,"1",2]`,
		`def floor: 7; def add: 8; [floor, add]`:            `[7,8]`,
		`["a,b" / ",", "1" + "." + "2", "1.5" + " " + "2"]`: `[["a","b"],"1.2","1.5 2"]`,
		`["x" == 1, "1e9999" == 1, [] == 1, 1 == {}]`:       `[false,false,false,false]`,
		`"1,5" * 2`:                           `error: decimal point`,
		`"1,5" / "2"`:                         `error: decimal point`,
		`["1,5", "", "2"] | add`:              `error: would join`,
		`"" * 2`:                              `error: empty field`,
		`"NaN" | tonumber`:                    `error: not a number`,
		`"a" < []`:                            `error: cannot compare`,
		`null * 2`:                            `error: cannot multiply`,
		`1 % 0.5`:                             `error: by zero`,
		`1 | round(0.5)`:                      `error: whole number`,
		`reduce range(99) as $i (1.1; . * .)`: `error: 1000 digits`,
		`reduce range(99) as $i (3; . * .)`:   `error: 1000 digits`,
	} {
		expect(t, source, want)
	}
}
