package expr

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const (
	shared = `reduce range(60) as $i (1; [., .]) | `
	deep   = `reduce range(20000) as $i (1; [.]) | `
	wide   = `[range(1e5)] as $wide | `
	long   = `("x" * 1e6) as $long | `
	// Which of two limits an endless run meets first depends on the machine.
	endless = "too long|too much memory"
)

var runaways = map[string]string{
	`def f: f; f`:                   "ran too long",
	`try (def f: f; f) catch 1`:     "ran too long",
	`def f: 1 + f; f`:               endless,
	`[range(1e12)]`:                 endless,
	`range(1e12)`:                   "several results",
	`.[5e8] = 1`:                    "too far past",
	`.a[5e8].b += 1`:                "too far past",
	`setpath([5e8]; 1)`:             "too far past",
	`pick(.[5e8])`:                  "too far past",
	`fromstream([[5e8], 1])`:        "too far past",
	`setpath([range(99) | 1e6]; 1)`: "too far past",
	`setpath([range(1e5) | 0]; 1)`:  "nested",
	`1e9 * "x"`:                     "larger than 64 MiB",
	`["x"] | .[] *= 1e9`:            "larger than 64 MiB",

	`"x" | until(false; . + .)`:                     "too much memory",
	`"x" | until(false; try (. + .) catch "x")`:     "too much memory",
	`[1] | until(false; . + .)`:                     "too much memory",
	`"x" | until(false; "\(.)\(.)\(.)\(.)")`:        "too much memory",
	`"x" | until(false; tojson)`:                    "too much memory",
	`"x" | until(false; @base64)`:                   "too much memory",
	`"x" | until(false; [., .] | add)`:              "too much memory",
	`"x" | until(false; [., .] | join(""))`:         "too much memory",
	`"x" | until(false; explode | . + . | implode)`: "too much memory",

	long + `[range(1e4) | $long + "y" | "y" + .]`: "too much memory",
	long + `[range(1e4) | "x" * 5e6]`:             "too much memory",
	long + `[range(1e4) | $long] | add`:           "too much memory",
	long + `[range(1e4)] | join($long)`:           "too much memory",
	long + `"x" * 999 | gsub("x"; $long)`:         "too much memory",
	long + `$long / ""`:                           "too much memory",
	long + `$long | gsub("x"; "y")`:               "would take too long",
	wide + `[range(1e5) | $wide | .[0] = 1]`:      "too much memory",
	wide + `[range(1e5) | $wide | reverse]`:       "too much memory",
	wide + `def f: $wide[] | f; f`:                "too much memory",
	wide + `[$wide, ($wide[] | [])] | transpose`:  "too much memory",
	wide + `$wide - $wide`:                        "would take too long",
	wide + `{a: $wide} | contains(.)`:             "would take too long",
	`jn(1e15; 1e16)`:                              "would take too long",

	shared + `.`:              "larger than 64 MiB",
	shared + `error`:          "too large to show",
	shared + `flatten`:        "too much memory",
	shared + `"\(.)"`:         "too much memory",
	shared + `@uri`:           "too much memory",
	shared + `. == .`:         "too much memory",
	shared + `. < .`:          "too much memory",
	shared + `sort`:           "too much memory",
	shared + `group_by(.)`:    "too much memory",
	shared + `contains(.)`:    "too much memory",
	shared + `.[.]`:           "too much memory",
	shared + `INDEX(.)`:       "too much memory",
	shared + `del(.[0])`:      "too much memory",
	shared + `.[0] |= empty`:  "too much memory",
	shared + `{a: .} | . * .`: "too much memory",
	deep + `.`:                "nested",
	deep + `tojson | length`:  "nested",
	deep + `. == .`:           "nested",
}

// shrinkLimits makes runaways end sooner, and keeps a slow machine from meeting the deadline.
func shrinkLimits(t *testing.T) {
	usual := base
	base = limits{steps: 1_000_000, time: 30 * time.Second, memory: 16 << 20}
	t.Cleanup(func() { base = usual })
}

func TestRunawayExpressionsEnd(t *testing.T) {
	shrinkLimits(t)
	for source, cause := range runaways {
		_, err := run(t, source, `null`)
		if assert.Error(t, err, source) {
			assert.Regexp(t, cause, err.Error(), source)
		}
	}
}

func TestLargeJobsFitTheirAllowance(t *testing.T) {
	shrinkLimits(t)
	lines := `[` + strings.Repeat(`{"sku":"AB-1","n":1.5},`, 99_999) + `{"sku":"AB-2","n":1.5}]`
	for source, want := range map[string]int{
		`[.[] | {n: (.n + 1)}] | length`:                            100_000,
		`reduce .[] as $line ([]; . + [$line]) | length`:            100_000,
		`reduce .[] as $line ({}; .all += [$line]) | .all | length`: 100_000,
		`reduce .[] as $line (""; . + $line.sku + ",") | length`:    500_000,
		`group_by(.sku) | map(map(.n) | add) | add`:                 150_000,
		`tojson | fromjson | del(.[0]) | length`:                    99_999,
		// This makes several times its allowance, but keeps little of it.
		`reduce range(200) as $i (.; .[$i] = 1) | length`: 100_000,
	} {
		result, err := run(t, source, lines)
		require.NoError(t, err, source)
		require.Equal(t, want, result, source)
	}
}

func TestTheDeadlineEndsSlowSteps(t *testing.T) {
	shrinkLimits(t)
	base.time = 0
	_, err := run(t, `[range(1e4)] | length`, `null`)
	require.ErrorIs(t, err, errTooLong)
}

func TestAppendingLeavesEarlierValuesAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := `[[range(40)] + [40]]`
		operand := `[%d]`
		if rapid.Bool().Draw(t, "text") {
			source, operand = `["x" * 1100 + "y"]`, `"%d"`
		}
		for i := range rapid.IntRange(1, 20).Draw(t, "appends") {
			earlier := rapid.IntRange(0, i).Draw(t, "earlier")
			part := rapid.SampledFrom([]string{"", "", "[1:]", "[:-1]"}).Draw(t, "part")
			source += fmt.Sprintf(` | . + [.[%d]%s + `+operand+`]`, earlier, part, i)
		}
		want, _ := mustParse(source).Run(nil).Next()
		require.Equal(t, asJSON(want), evaluate(t, source, `null`))
	})
}

// The race detector, or Go's own check of maps, fails this if a run writes.
func TestDeletingLeavesTheDocumentToOtherRuns(t *testing.T) {
	scope := scopeOf(`{"a":1,"b":{"c":{"d":[1]}}}`)
	var runs sync.WaitGroup
	for _, source := range []string{`del(.a)`, `delpaths([["a"]])`, `.a |= empty`, `map_values(objects)`, `.b as $b | walk(if . == [] then $b else select(. != 1) end)`, `tojson`} {
		e, err := Compile(source)
		require.NoError(t, err)
		runs.Go(func() {
			for range 500 {
				_, _, err := e.Optional(scope)
				assert.NoError(t, err)
			}
		})
	}
	runs.Wait()
}
