package expr

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// expect checks source's result as JSON, or with "error: " a part of its error.
func expect(t *testing.T, source, want string) {
	t.Helper()
	result, err := run(t, source, `{}`)
	if cause, fails := strings.CutPrefix(want, "error: "); fails {
		assert.ErrorContains(t, err, cause, source)
	} else if assert.NoError(t, err, source) {
		assert.Equal(t, want, asJSON(result), source)
	}
}

func TestExamplesInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/expressions.md")
	require.NoError(t, err)
	rows := regexp.MustCompile("(?m)^\\| `([^`]+)` \\| (error: )?`([^`]+)` \\|").FindAllStringSubmatch(string(manual), -1)
	require.Greater(t, len(rows), 40)
	for _, row := range rows {
		expect(t, strings.ReplaceAll(row[1], `\|`, "|"), row[2]+row[3])
	}
}
