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
		a.Document.Partner, a.Document.CorrelationID = odd, "id"+odd
		a.Document.Properties = exchange.Properties{odd: {odd}}
		for i := range 10_001 { // more than url.ParseQuery takes
			a.Document.Properties.Add("sku", fmt.Sprint(i))
		}
		require.NoError(t, s.Accept(ctx, []*exchange.Arrival{a}))
		index(t, s)
		for _, f := range []exchange.Filter{{Partner: odd}, {CorrelationID: "id" + odd}, {Properties: exchange.Properties{odd: {odd}}}, {Text: "10000"}} {
			f.Kind = exchange.KindDocument
			assert.Equal(t, 1, count(t, s, f), "remembered: %v, %#v", remembered, []any{f.Partner, f.CorrelationID, f.Properties, f.Text})
		}
	}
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
