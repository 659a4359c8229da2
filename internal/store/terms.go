package store

import (
	"cmp"
	"slices"
	"unique"

	"bitween/internal/exchange"
)

// findables is what some exchanges can be found by.
type findables struct {
	exchanges []findable
	documents []documentTerms
}

type findable struct {
	id, document int64
	names        unique.Handle[names]
}

// names repeat from one exchange to the next.
type names struct {
	gateway, partner, subscription string
	status                         exchange.Status
}

func (n names) terms() []term {
	return []term{termOf("gateway", n.gateway), termOf("partner", n.partner), termOf("subscription", n.subscription), termOf("status", string(n.status))}
}

// documentTerms are those that a document shares with its deliveries.
type documentTerms struct {
	id    int64
	terms []term
}

func termsOf(d *exchange.Document) documentTerms {
	terms := append(make([]term, 0, 4+len(d.Properties)),
		termOf("type", d.InformationType), termOf("source", d.DataSource), valueTerm(d.MessageID), valueTerm(d.CorrelationID))
	for _, values := range d.Properties {
		for _, value := range values {
			terms = append(terms, valueTerm(value))
		}
	}
	return documentTerms{d.ID.Number, terms}
}

func (f *findables) addDocument(d *exchange.Document) {
	f.exchanges = append(f.exchanges, findable{d.ID.Number, d.ID.Number, unique.Make(names{d.Gateway, d.Partner, "", d.Status})})
	f.documents = append(f.documents, termsOf(d))
}

func (f *findables) addAttempt(a *exchange.Attempt, status exchange.Status) {
	f.exchanges = append(f.exchanges, findable{a.ID.Number, a.Document.Number, unique.Make(names{a.Gateway, a.Partner, a.Subscription, status})})
}

func (f *findables) ids() []int64 {
	ids := make([]int64, len(f.exchanges))
	for i, one := range f.exchanges {
		ids[i] = one.id
	}
	return ids
}

// sort puts the exchanges in the order of their ids, and drops the pending state of those that have since finished.
func (f *findables) sort() {
	isPending := func(one findable) int64 { return flag(one.names.Value().status == exchange.Pending) }
	slices.SortFunc(f.exchanges, func(a, b findable) int {
		if a.id != b.id {
			return cmp.Compare(a.id, b.id)
		}
		return cmp.Compare(isPending(a), isPending(b))
	})
	f.exchanges = slices.CompactFunc(f.exchanges, func(a, b findable) bool { return a.id == b.id })
}

// read adds the stored exchanges of a span: at least all those up to complete.
func (f *findables) read(r reader, within span, most int) (complete int64, err error) {
	const inRange = ` WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?`
	complete = within.high
	before := len(f.exchanges)
	noteLimit := func() {
		if len(f.exchanges)-before == most {
			complete = f.exchanges[len(f.exchanges)-1].id
		}
		before = len(f.exchanges)
	}
	if err := readFindableDocuments(r, inRange, []any{within.low, complete, most}, f.addDocument); err != nil {
		return 0, err
	}
	noteLimit()
	var a exchange.Attempt
	var status string
	for _, shelf := range []string{`status FROM deliveries`, `'pending' FROM work`} {
		err := scanEach(r, `SELECT id, document, coalesce(gateway, ''), coalesce(partner, ''), subscription, `+shelf+inRange, []any{within.low, complete, most},
			[]any{&a.ID.Number, &a.Document.Number, &a.Gateway, &a.Partner, &a.Subscription, &status}, func() { f.addAttempt(&a, exchange.Status(status)) })
		if err != nil {
			return 0, err
		}
		noteLimit()
	}
	return complete, nil
}

func readFindableDocuments(r reader, where string, args []any, found func(*exchange.Document)) error {
	var d exchange.Document
	var properties string
	return scanEach(r, `SELECT id, information_type, status, coalesce(data_source, ''), coalesce(gateway, ''), coalesce(partner, ''),
		coalesce(message_id, ''), coalesce(correlation_id, ''), coalesce(properties, '') FROM documents`+where, args,
		[]any{&d.ID.Number, &d.InformationType, (*string)(&d.Status), &d.DataSource, &d.Gateway, &d.Partner, &d.MessageID, &d.CorrelationID, &properties}, func() {
			d.Properties = decodeProperties(properties)
			found(&d)
		})
}

// termsByDocument has the document of each of the exchanges, and reads those that are older than they.
func (s *Store) termsByDocument(r reader, f *findables) (map[int64][]term, error) {
	terms := make(map[int64][]term, len(f.documents))
	for _, d := range f.documents {
		terms[d.id] = d.terms
	}
	var earlier []int64
	for _, one := range f.exchanges {
		if terms[one.document] == nil {
			earlier = append(earlier, one.document)
		}
	}
	if len(earlier) == 0 {
		return terms, nil
	}
	among, list := s.db.oneOf("id", earlier)
	return terms, readFindableDocuments(r, ` WHERE `+among, []any{list}, func(d *exchange.Document) { terms[d.ID.Number] = termsOf(d).terms })
}
