package store

import (
	"context"
	"slices"

	"bitween/internal/exchange"
)

// additions gathers the rows that one transaction adds, so that whatever
// stores an exchange also orders it, flags it and marks it for the search index.
type additions struct {
	*Store
	documents, deliveries, inputs, parked, attention []any
	work                                             []*exchange.Work
	findables                                        findables
	// messages were encoded before the transaction, so as not to keep others from the writer.
	messages map[*exchange.Document][]any
}

var (
	inputsTable    = newTable("inputs", "id, document, content_type, body")
	attentionTable = newTable("attention", "id, document, order_key")
)

// add runs a transaction, and inserts what it has gathered.
func (s *Store) add(ctx context.Context, gather func(writer, *additions) error) error {
	return s.db.write(ctx, func(w writer) error {
		added := &additions{Store: s}
		if err := gather(w, added); err != nil {
			return err
		}
		return added.insert(w)
	})
}

func (a *additions) addJudged(arrivals []*exchange.Arrival) {
	a.documents = slices.Grow(a.documents, len(arrivals)*len(documentsTable.columns))
	for _, arrival := range arrivals {
		switch arrival.Verdict.Fate {
		case exchange.WasParked:
			a.addParked(arrival.Document, arrival.Verdict.Parking)
		case exchange.Stored:
			arrival.NoteKnownParts()
			a.addArrival(arrival)
		}
	}
}

func (a *additions) message(document *exchange.Document) []any {
	if ready := a.messages[document]; ready != nil {
		return ready
	}
	return messageValues(document, new(packer))
}

func (a *additions) addArrival(arrival *exchange.Arrival) {
	id := arrival.Document.ID.Number
	a.documents = appendDocument(a.documents, arrival.Document, a.message(arrival.Document))
	a.findables.addDocument(arrival.Document)
	if arrival.NeedsAttention {
		a.attention = append(a.attention, id, id, nil)
	}
	for i := range arrival.Work {
		a.addWork(&arrival.Work[i], nil)
	}
}

func (a *additions) addParked(document *exchange.Document, why exchange.Parking) {
	a.parked = appendParked(a.parked, document, why, a.message(document))
	a.attention = append(a.attention, document.ID.Number, nil, nil)
}

// addWork takes the body that work.Input names, if that is new.
func (a *additions) addWork(work *exchange.Work, input *exchange.File) {
	a.work = append(a.work, work)
	a.findables.addAttempt(&work.Attempt, exchange.Pending)
	if input != nil {
		a.addInput(&work.Attempt, input)
	}
}

func (a *additions) addInput(attempt *exchange.Attempt, input *exchange.File) {
	a.inputs = append(a.inputs, attempt.Input.Number, attempt.Document.Number, text(input.ContentType), blob(input.Body))
}

func (a *additions) addOutcome(o *exchange.Outcome) {
	a.deliveries = appendDelivery(a.deliveries, &o.Delivery)
	a.findables.addAttempt(&o.Attempt, o.Status)
	if o.Retry != nil {
		a.addWork(o.Retry, nil)
	} else if o.Failure != nil {
		a.attention = append(a.attention, o.ID.Number, o.Document.Number, number(int64(o.OrderKey)))
	}
	if o.Next != nil {
		a.addWork(&o.Next.Work, o.Next.Input)
	}
	if o.Published != nil {
		a.addArrival(o.Published)
	}
}

func (a *additions) insert(w writer) error {
	if err := a.queueByKey(w, a.work); err != nil {
		return err
	}
	work := make([]any, 0, len(a.work)*len(workTable.columns))
	for _, one := range a.work {
		work = a.appendWork(work, one)
	}
	a.findables.sort()
	blocks := a.unindexed(a.findables.ids())
	a.toIndex.keep(blocks, &a.findables)
	return insertAll(w, rows{documentsTable, a.documents}, rows{deliveriesTable, a.deliveries}, rows{workTable, work}, rows{inputsTable, a.inputs},
		rows{parkedTable, a.parked}, rows{attentionTable, a.attention}, withoutFilters(blocks...))
}
