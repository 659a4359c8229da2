package trial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/internal/adapter"
	"bitween/internal/catalog"
)

const configuration = `
informationTypes: [{name: order}]
partners: [{name: acme}, {name: beta}]
apiGateways:
  - {name: lines, informationType: order, partners: [acme], split: lines, routes: [{subscription: double}]}
  - {name: both, informationType: order, partners: [acme], routes: [{subscription: greet, partner: acme}, {subscription: greet, partner: beta}]}
subscriptions:
  - {name: double, informationType: order, map: .n * 2}
  - {name: greet, informationType: order, map: '{to: $partner.name}'}
`

func runTest(t *testing.T, test string) error {
	name := filepath.Join(t.TempDir(), "bitween.yaml")
	require.NoError(t, os.WriteFile(name, []byte(configuration+"tests: [{name: it, "+test+"}]"), 0o600))
	file, err := catalog.ReadFile(name)
	require.NoError(t, err)
	plan, err := file.Check(adapter.Registry{})
	require.NoError(t, err)
	_, _, err = RunTests(file, plan)
	return err
}

func TestAFailureCountsBeyondThePartsThatAreShown(t *testing.T) {
	lines := strings.Repeat(`{\"n\": 1}\n`, MostParts+5)
	require.NoError(t, runTest(t, `gateway: lines, input: "`+lines+`", expect: {status: split}`))
	require.ErrorContains(t, runTest(t, `gateway: lines, input: "`+lines+`{}", expect: {status: split}`), "parts[105]")
}

func TestAnExpectationHoldsForEveryPartner(t *testing.T) {
	expect := func(what string) error { return runTest(t, "gateway: both, input: {n: 1}, expect: {"+what+"}") }
	require.NoError(t, expect("subscriptions: [greet/acme, greet/beta], outputs: {greet/beta: {to: beta}}"))
	require.ErrorContains(t, expect("outputs: {greet: {to: acme}}"), "the output differs")
	require.ErrorContains(t, expect("subscriptions: [greet, double]"), "those that run are")
}

func TestDeepJSONIsNotIndented(t *testing.T) {
	deep := strings.Repeat("[", 1000) + "1" + strings.Repeat("]", 1000)
	require.Equal(t, deep+"\n", Readable(deep))
	require.Equal(t, "[\n  1\n]\n", Readable("[1]"))
}
