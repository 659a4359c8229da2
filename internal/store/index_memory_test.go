package store

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"bitween/internal/exchange"
)

func index(t *testing.T, s *Store) {
	_, err := s.Index(ctx)
	require.NoError(t, err)
}

func TestTheIndexDoesNotReadWhatItRemembers(t *testing.T) {
	s := open(t, newLocation(t))
	index(t, s)
	require.NoError(t, s.Accept(ctx, []*exchange.Arrival{arrival(s, "remembered", "", "out")}))
	_, err := s.execute(ctx, `UPDATE documents SET message_id = 'read'`)
	require.NoError(t, err)
	index(t, s)
	require.NoError(t, s.db.read(ctx, func(r reader) error {
		spans, err := spansWith(r, []term{valueTerm("remembered")})
		require.Len(t, spans, 1)
		return err
	}))
	require.Empty(t, s.toIndex.byBlock)
	require.Zero(t, s.toIndex.bytes)
}

func TestOddDocumentsAreFoundWhetherRememberedOrRead(t *testing.T) {
	const odd = "a \x00\xff;&=%+"
	for _, remembered := range []bool{false, true} {
		s := open(t, newLocation(t))
		if remembered {
			index(t, s)
		}
		a := arrival(s, "", "", "out")
		a.Document.Partner, a.Document.CorrelationID, a.Work[0].Gateway = odd, "id"+odd, odd
		a.Document.Properties = exchange.Properties{odd: {odd}}
		require.NoError(t, s.Accept(ctx, []*exchange.Arrival{a}))
		index(t, s)
		assert.Equal(t, 1, count(t, s, exchange.Filter{Gateway: odd}), "the delivery, remembered: %v", remembered)
		for _, f := range []exchange.Filter{{Partner: odd}, {CorrelationID: "id" + odd}, {Properties: exchange.Properties{odd: {odd}}}} {
			f.Kind = exchange.KindDocument
			assert.Equal(t, 1, count(t, s, f), "remembered: %v, %#v", remembered, []any{f.Partner, f.CorrelationID, f.Properties, f.Text})
		}
	}
}

func TestADocumentKeepsMoreValuesThanAURLMayHave(t *testing.T) {
	s := open(t, newLocation(t))
	a := arrival(s, "", "", "out")
	a.Document.Properties = exchange.Properties{}
	for i := range 11_000 {
		a.Document.Properties.Add(fmt.Sprint("p", i/1000), fmt.Sprint(i))
	}
	require.NoError(t, s.Accept(ctx, []*exchange.Arrival{a}))
	index(t, s)
	assert.Equal(t, 2, count(t, s, exchange.Filter{Text: "10999"}))
	claims, _, err := s.ClaimDue(ctx, exchange.Want{Subscription: "out", Count: 1, Bytes: 1})
	require.NoError(t, err)
	require.Len(t, claims, 1)
	require.Equal(t, a.Document.Properties, claims[0].Document.Properties)
}

func TestIndexMemoryIsBoundedHoweverManyValuesDocumentsHave(t *testing.T) {
	var m indexMemory
	m.begin()
	terms := make([]term, 1000)
	for id := range int64(mostRemembered/8/len(terms) + 1) {
		m.keep([]block{{id, span{id, id}}}, &findables{[]findable{{id: id}}, []documentTerms{{id, terms}}})
	}
	require.Empty(t, m.byBlock)
}
