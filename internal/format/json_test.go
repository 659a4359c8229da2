package format

import (
	"encoding/json"
	"strings"
	"testing"

	"bitween/internal/exchange"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// Check's verdict makes a document invalid, so it must be Decode's too, and the standard's.
func TestCheckAgreesWithDecode(t *testing.T) {
	pieces := []string{`{`, `}`, `[`, `]`, `,`, `:`, `"`, `"a"`, `\`, `\u00e9`, `\ud800`, `\x`, "\n", "\t", "\x00", ` `, `0`, `1`, `-`, `.`, `e`, `true`, `null`, `é`}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 4).Draw(t, "pieces"), "")
		body := []byte(strings.Replace(rapid.SampledFrom([]string{`_`, `[_]`, `"_"`, `{"k":"_"}`, `{"k":_}`}).Draw(t, "frame"), "_", text, 1))
		_, err := jsonFormat{}.Decode(&exchange.Message{Body: body})
		require.Equal(t, json.Valid(body), err == nil, "decode %q", body)
		for _, wanted := range []*Fields{{}, Everything.In("k"), Everything.InEach()} {
			_, err = jsonFormat{}.Pick(&exchange.Message{Body: body}, wanted)
			require.Equal(t, json.Valid(body), err == nil, "pick %q", body)
		}
		require.Equal(t, json.Valid(body), jsonFormat{}.Check(&exchange.Message{Body: body}) == nil, "check %q", body)
	})
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	const body = `[9007199254740993,19.90,1e999,-0,123456789012345678901234567890.000000001]`
	value, err := jsonFormat{}.Decode(&exchange.Message{Body: []byte("\uFEFF" + body)})
	require.NoError(t, err)
	encoded, err := jsonFormat{}.Encode(value)
	require.NoError(t, err)
	require.Equal(t, body, string(encoded))
}

func TestBadJSONNamesTheCause(t *testing.T) {
	for body, cause := range map[string]string{
		"":                          "empty",
		"{\n\"a\": ,":               "line 2, column 6",
		"\"\xe9\"":                  "not UTF-8",
		strings.Repeat("[", 16<<20): "depth",
	} {
		require.ErrorContains(t, jsonFormat{}.Check(&exchange.Message{Body: []byte(body)}), cause)
	}
	_, err := jsonFormat{}.Decode(&exchange.Message{Body: []byte(strings.Repeat("[", 5000) + strings.Repeat("]", 5000))})
	require.ErrorContains(t, err, "nested more than 4095 deep")
}

func TestAPickerLetsGoOfAHugeOutline(t *testing.T) {
	p := picker{places: make([]place, mostPlacesKept+1)}
	p.start(nil)
	require.Zero(t, cap(p.places))
}
