package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

func (t *terminal) printJSON(value any) error {
	encoder := json.NewEncoder(t.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printTable takes its heading as words with a space between them.
func printTable[T any](t *terminal, heading string, items []T, row func(T) []any) {
	const widestCell = 100
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.ReplaceAll(heading, " ", "\t"))
	for _, item := range items {
		var cells []string
		for _, value := range row(item) {
			cell := []rune(display(value))
			if len(cell) > widestCell {
				cell = append(cell[:widestCell-1], '…')
			}
			cells = append(cells, string(cell))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush()
}

// printFields takes a label, then its value, and so on. It leaves out the empty ones.
func (t *terminal) printFields(pairs ...any) {
	table := tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)
	for pair := range slices.Chunk(pairs, 2) {
		if value := display(pair[1]); value != "" {
			fmt.Fprintf(table, "%s\t%s\n", pair[0], value)
		}
	}
	_ = table.Flush()
}

func display(value any) string {
	switch v := value.(type) {
	case time.Time:
		if v.IsZero() {
			return ""
		}
		return v.Local().Format(time.DateTime)
	case *int64:
		if v == nil {
			return "?"
		}
		return fmt.Sprint(*v)
	case []string:
		return printable(strings.Join(v, "; "), "")
	case map[string]any:
		return displayPairs(v)
	case map[string]string:
		return displayPairs(v)
	case url.Values:
		return displayPairs(v)
	}
	return printable(fmt.Sprint(value), "")
}

func displayPairs[V any](values map[string]V) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+display(values[name]))
	}
	return printable(strings.Join(pairs, " "), "")
}

func (t *terminal) printIndented(text string) {
	fmt.Fprintln(t.out, "  "+strings.ReplaceAll(printable(strings.TrimSpace(text), "\n\t"), "\n", "\n  "))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// printable keeps a message's text from driving the terminal.
func printable(text, allowed string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune(allowed, r) {
			return ' '
		}
		return r
	}, text)
}
