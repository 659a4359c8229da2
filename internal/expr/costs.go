package expr

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itchyny/gojq"
)

// A cost is charged before one of jq's functions runs. It is given the
// function's input and those of its parameters that start with $.
type cost func(run *allowance, input any, args []any) error

// costs lists the functions that, in one step, can walk a whole value or make
// far more than they are given. The rest are held by the allowance's clock.
var costs = []struct {
	cost  cost
	heads string
}{
	{copies(1), "unique add bsearch($x) _sort_by($x) _group_by($x) _unique_by($x) _min_by($x) _max_by($x)"},
	{copies(3), "tojson flatten flatten($x) format($x) _tohtml _touri _tourid _tocsv _totsv _tosh _tobase64 _tobase64d"},
	{textOrJSON, "tostring"},
	{perCharacter(slotSize), "explode fromjson"},
	{splitting, "split($x)"},
	{joining, "join($x)"},
	{transposing, "transpose"},
	{searching, "contains($x) inside($x)"},
	{locating, "indices($x) index($x) rindex($x)"},
	{indexing, "nth($x)"},
	{formattingTime, "strftime($x) formatdate($x;$zone)"},
	{recurring, "jn($n;$x) yn($n;$x)"},
	{matching(""), "match($re;$flags) capture($re;$flags) sub($re;text;$flags)"},
	{matching("g"), "scan($re) scan($re;$flags) splits($re) splits($re;$flags) split($re;$flags) gsub($re;text) gsub($re;text;$flags)"},
}

// chargedDefinitions puts each function's cost in front of it.
func chargedDefinitions() string {
	var source strings.Builder
	for i, entry := range costs {
		for head := range strings.FieldsSeq(entry.heads) {
			_, parameters, _ := strings.Cut(strings.TrimSuffix(head, ")"), "(")
			var values []string
			for parameter := range strings.SplitSeq(parameters, ";") {
				if strings.HasPrefix(parameter, "$") {
					values = append(values, "; "+parameter)
				}
			}
			fmt.Fprintf(&source, "def _free_%s: %[1]s; def %[1]s: _charge($__allowance; %d%s) | _free_%[1]s;\n", head, i, strings.Join(values, ""))
		}
	}
	return source.String()
}

func charge(input any, args []any) any {
	if err := costs[args[1].(int)].cost(args[0].(*allowance), input, args[2:]); err != nil {
		return err
	}
	return input
}

func copies(count int) cost {
	return func(run *allowance, input any, args []any) error {
		size, err := run.weigh(input)
		if err == nil && len(args) > 0 {
			_, err = run.weigh(args)
		}
		if err != nil {
			return err
		}
		return run.reserve(count * size)
	}
}

func textOrJSON(run *allowance, input any, _ []any) error {
	if text, ok := input.(string); ok {
		return run.reserve(len(text))
	}
	return copies(3)(run, input, nil)
}

func perCharacter(size int) cost {
	return func(run *allowance, input any, _ []any) error {
		text, _ := input.(string)
		return run.reserve(size * len(text))
	}
}

func splitting(run *allowance, input any, args []any) error {
	text, separator, _ := texts(input, args[0])
	return run.reserve(3 * slotSize * strings.Count(text, separator))
}

func joining(run *allowance, input any, args []any) error {
	size, err := run.weigh(input)
	if err != nil {
		return err
	}
	separator, _ := args[0].(string)
	return run.reserve(2 * (size + length(input)*len(separator)))
}

func transposing(run *allowance, input any, _ []any) error {
	rows, _ := input.([]any)
	longest := 0
	for _, row := range rows {
		longest = max(longest, length(row))
	}
	return run.reserve(len(rows) * longest * slotSize)
}

// searching may compare each part of one list with each part of another.
func searching(run *allowance, input any, args []any) error {
	if isText(input) {
		return nil
	}
	size, err := run.weigh(input)
	if err != nil {
		return err
	}
	sought, err := run.weigh(args[0])
	if err != nil {
		return err
	}
	// A pair costs no more than its smaller side.
	slots := min(float64(size)*float64(listItems(args[0])), float64(sought)*float64(listItems(input))) / slotSize
	return run.foresee(int(slots), 5*time.Nanosecond)
}

// listItems counts the items of the lists in value, at any depth.
func listItems(value any) (count int) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			count += 1 + listItems(item)
		}
	case map[string]any:
		for _, item := range v {
			count += listItems(item)
		}
	}
	return count
}

// locating in a string first makes a list of its characters.
func locating(run *allowance, input any, args []any) error {
	text, sought, ok := texts(input, args[0])
	if !ok {
		return searching(run, input, args)
	}
	if err := run.reserve(2 * slotSize * (len(text) + len(sought))); err != nil {
		return err
	}
	return run.foresee(len(text)*len(sought), time.Nanosecond)
}

// indexing a list with a list is a search.
func indexing(run *allowance, input any, args []any) error {
	if _, isList := args[0].([]any); isList {
		return searching(run, input, args)
	}
	return nil
}

func formattingTime(run *allowance, _ any, args []any) error {
	const widestDirective = 1024
	format, _ := args[0].(string)
	return run.reserve(len(format) + widestDirective*strings.Count(format, "%"))
}

// recurring is for the Bessel functions, which loop as often as their order.
func recurring(run *allowance, _ any, args []any) error {
	order, _ := gojq.ToInt(args[0])
	return run.foresee(max(order, -(order+1)), 10*time.Nanosecond)
}

// matching is quadratic: for each match and group, gojq counts the characters
// from the start of the text.
func matching(impliedFlags string) cost {
	const shortText = 4 << 10
	return func(run *allowance, input any, args []any) error {
		text, pattern, ok := texts(input, args[0])
		flags := impliedFlags
		if len(args) > 1 {
			given, _ := args[1].(string)
			flags += given
		}
		if !ok || len(text) < shortText || !strings.Contains(flags, "g") {
			return nil
		}
		for flag, prefix := range map[string]string{"i": "(?i)", "m": "(?s)"} {
			if strings.Contains(flags, flag) {
				pattern = prefix + pattern
			}
		}
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return err
		}
		each := time.Duration(len(text) * (1 + compiled.NumSubexp()))
		return run.foresee(len(compiled.FindAllStringIndex(text, int(run.time/each)+1)), each)
	}
}

// length counts the items of a list or object; any other value is one.
func length(value any) int {
	switch v := value.(type) {
	case []any:
		return len(v)
	case map[string]any:
		return len(v)
	}
	return 1
}
