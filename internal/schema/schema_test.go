package schema

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
	"bitween/internal/format"
)

func value(t *testing.T, text string) any {
	decoded, err := format.Reading{}.Reader().Decode(&exchange.Message{Body: []byte(text)})
	require.NoError(t, err)
	return decoded
}

func compile(t *testing.T, text string) *Schema {
	s := new(Schema)
	require.Empty(t, s.DecodeValue(value(t, text)))
	return s
}

const order = `{"required": ["id"], "propertyNames": {"maxLength": 9}, "properties": {"due": {"format": "date"}, "rush": {"type": "boolean"}, "zip": {"type": "string"},
	"lines": {"items": {"properties": {"unit cost": {"type": "number", "multipleOf": 0.01}, "qty": {"type": ["integer", "null"], "minimum": 1}}}}}}`

func TestEachViolationHasItsPath(t *testing.T) {
	s := compile(t, order)
	require.NoError(t, s.Check(value(t, `{"id": 1, "lines": [{"unit cost": 19.99}]}`), false))
	require.Equal(t, Violations{
		".id: is missing", ".due: '2027-02-30' is not valid date: parsing time \"2027-02-30\": day out of range",
		".lines[0].qty: minimum: got 0, want 1", `.lines[1]."unit cost": got string, want number`,
	}, s.Check(value(t, `{"due": "2027-02-30", "lines": [{"qty": 0}, {"unit cost": "1"}]}`), false))
	require.ErrorContains(t, s.Check(value(t, `{"id": 1, "far too long": 1}`), true), "far too long")
	require.ErrorContains(t, s.Check(value(t, `{"id": 1, "lines": [`+strings.Repeat(`{"qty": 0},`, 99)+`{}]}`), false), ".lines[19].qty: minimum: got 0, want 1; and more")
}

func TestTextCountsAsWhatItSpells(t *testing.T) {
	s, document := compile(t, order), value(t, `{"id": "1", "zip": "007", "rush": "TRUE", "lines": [{"unit cost": "19.90", "qty": "010"}, {"qty": ""}]}`)
	require.NoError(t, s.Check(document, true))
	require.Equal(t, "TRUE", document.(map[string]any)["rush"])
	require.Equal(t, Violations{".lines[0].qty: minimum: got 0, want 1", `.lines[1].qty: got string, want null or integer, which "1,5" is not`},
		s.Check(value(t, `{"id": "1", "lines": [{"qty": "0"}, {"qty": "1,5"}]}`), true))
}

func TestTextIsANumberWhereverExpressionsTakeItForOne(t *testing.T) {
	s := compile(t, `{"items": {"type": "number", "minimum": 0.5}}`)
	require.NoError(t, s.Check(value(t, `[" 5 ", ".5", "5.", "1E3", "+007"]`), true))
	require.ErrorContains(t, s.Check(value(t, `[".4"]`), true), "minimum")
}

func TestTextMatchesAListedNumberOrBoolean(t *testing.T) {
	s := compile(t, `{"properties": {"vat": {"enum": [7, 19]}, "paid": {"const": true}, "zone": {"enum": ["01", 2]}}}`)
	require.NoError(t, s.Check(value(t, `{"vat": "19.0", "paid": "true", "zone": "01"}`), true))
	require.Len(t, s.Check(value(t, `{"vat": "20", "paid": "false", "zone": "1"}`), true), 3)
}

func TestHugeNumbersAreRefused(t *testing.T) {
	require.ErrorIs(t, compile(t, order).Check(value(t, `{"id": 1, "lines": [{"qty": 1e999999999}]}`), false), errHugeNumber)
}

func TestBadSchemasNameTheCause(t *testing.T) {
	beside := filepath.Join(t.TempDir(), "other.json")
	require.NoError(t, os.WriteFile(beside, []byte(`{}`), 0o600))
	for text, cause := range map[string]string{
		`{"$ref": "file://` + beside + `"}`:      "no schema is fetched",
		`{"$ref": "other.json"}`:                 "no schema is fetched",
		`{"properties": {"a": {"type": "int"}}}`: ".properties.a.type",
		`{"pattern": "(?=a)"}`:                   ".pattern",
		`"order.json"`:                           "only a file",
	} {
		require.ErrorContains(t, new(Schema).DecodeValue(value(t, text)).Err(), cause, text)
	}
}
