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
informationTypes: [{name: order}, {name: invoice}]
partners: [{name: acme}, {name: beta}]
apiGateways:
  - {name: lines, informationType: order, partners: [acme], split: lines, routes: [{subscription: double}]}
  - {name: both, informationType: order, partners: [acme], routes: [{subscription: greet, partner: acme}, {subscription: greet, partner: beta, when: .n > 0}]}
subscriptions:
  - {name: double, informationType: order, map: .n * 2}
  - {name: greet, informationType: order, map: '{to: $partner.name}'}
`

func load(t *testing.T, tests string) (*catalog.File, *catalog.Plan) {
	name := filepath.Join(t.TempDir(), "bitween.yaml")
	require.NoError(t, os.WriteFile(name, []byte(configuration+tests), 0o600))
	file, err := catalog.ReadFile(name)
	require.NoError(t, err)
	plan, err := file.Check(adapter.Registry{})
	require.NoError(t, err)
	return file, plan
}

func runTest(t *testing.T, test string) error {
	_, _, err := RunTests(load(t, "tests: [{name: it, "+test+"}]"))
	return err
}

func TestOnlyAConditionThatIsThereIsNamed(t *testing.T) {
	_, plan := load(t, "")
	result, err := Try(t.Context(), plan, Entry{Gateway: "both"}, Envelope{}.Around([]byte(`{"n": 1}`)))
	require.NoError(t, err)
	require.Equal(t, []Match{
		{Subscription: "greet", Partner: "acme", Condition: "none", Matches: true},
		{Subscription: "greet", Partner: "beta", Condition: "apiGateways[both].routes[1].when", Matches: true},
	}, result.Routes)
}

func TestAGatewayAndATypeMustAgree(t *testing.T) {
	require.ErrorContains(t, runTest(t, "gateway: both, informationType: invoice, input: {n: 1}, expect: {status: routed}"), "takes another")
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
