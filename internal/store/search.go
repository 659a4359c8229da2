package store

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"bitween/internal/exchange"
)

// shelf is one of the three tables in which exchanges lie. In its queries x is
// the exchange's row and d its document's.
type shelf string

const (
	documentShelf shelf = "documents"
	deliveryShelf shelf = "deliveries"
	pendingShelf  shelf = "work"
)

func shelvesFor(f exchange.Filter) (shelves []shelf) {
	isDocumentStatus := f.Status.IsDocuments()
	if f.Scheduled || f.Waiting {
		if f.Kind == exchange.KindDocument || cmp.Or(f.Status, exchange.Pending) != exchange.Pending {
			return nil
		}
		f.Kind, f.Status = exchange.KindDelivery, exchange.Pending
	}
	if f.Kind != exchange.KindDelivery && f.Subscription == "" && (f.Status == "" || isDocumentStatus) {
		shelves = append(shelves, documentShelf)
	}
	if f.Kind != exchange.KindDocument && !isDocumentStatus {
		if f.Status != exchange.Pending {
			shelves = append(shelves, deliveryShelf)
		}
		if (f.Status == exchange.Pending || f.Status == "") && !f.NeedsAttention {
			shelves = append(shelves, pendingShelf)
		}
	}
	return shelves
}

// selection is the FROM and WHERE of a search on one shelf.
type selection struct {
	shelf      shelf
	conditions []string
	args       []any
	// terms are what the search index must have of an exchange that matches.
	terms []term
	byID  bool
	// flagged starts from the table of what needs attention, as a.
	flagged bool
	order   string
}

func (q *selection) where(condition string, args ...any) {
	q.conditions = append(q.conditions, condition)
	q.args = append(q.args, args...)
}

func (q *selection) equal(column, field, value string) {
	if stored, given := text(value).(string); given {
		q.where(column+" = ?", stored)
		q.terms = append(q.terms, termOf(field, stored))
	}
}

// sql joins the documents only if columns or a condition need them.
func (q *selection) sql(columns string) string {
	where := strings.Join(append([]string{"TRUE"}, q.conditions...), " AND ")
	from := string(q.shelf) + " x"
	if q.flagged {
		from = "attention a CROSS JOIN " + from
	}
	if q.shelf == documentShelf {
		return strings.ReplaceAll("SELECT "+columns+" FROM "+from+" WHERE "+where, "d.", "x.")
	}
	if strings.Contains(columns+where, "d.") {
		from += " JOIN documents d ON d.id = x.document"
	}
	return "SELECT " + columns + " FROM " + from + " WHERE " + where
}

func (s *Store) selecting(on shelf, f exchange.Filter) *selection {
	q := &selection{shelf: on}
	for name, values := range f.Properties {
		for _, value := range values {
			encoded := encodeProperties(exchange.Properties{name: {value}})
			q.where(s.db.contains("d.properties"), encoded)
			q.terms = append(q.terms, valueTerm(value))
		}
	}
	q.equal("d.message_id", anyValue, f.MessageID)
	q.equal("d.correlation_id", anyValue, f.CorrelationID)
	if stored, given := text(f.Text).(string); given {
		q.where("(d.message_id = ? OR d.correlation_id = ? OR "+s.db.contains("d.properties")+")", stored, stored, "="+url.QueryEscape(f.Text)+"&")
		q.terms = append(q.terms, valueTerm(f.Text))
	}
	q.equal("x.partner", "partner", f.Partner)
	q.equal("x.gateway", "gateway", f.Gateway)
	q.equal("x.subscription", "subscription", f.Subscription)
	q.equal("d.information_type", "type", f.InformationType)
	q.equal("d.data_source", "source", f.DataSource)
	if on != pendingShelf {
		q.equal("x.status", "status", string(f.Status))
	} else if f.Status != "" {
		q.terms = append(q.terms, termOf("status", string(exchange.Pending)))
	}
	s.narrowByID(q, f)
	q.flagged = f.NeedsAttention
	if q.flagged {
		q.where("x.id = a.id")
	}
	if f.Scheduled {
		q.where("x.attempt > 1")
	}
	if f.Waiting {
		q.where("x.sequence IS NOT NULL")
	}
	return q
}

// narrowByID adds the conditions that have indexes of their own, and so need no terms.
func (s *Store) narrowByID(q *selection, f exchange.Filter) {
	document, before := "x.document", len(q.conditions)
	if q.shelf == documentShelf {
		document = "x.id"
	}
	if !f.ID.IsZero() {
		q.where("x.id = ?", s.numberOf(f.ID))
	}
	if !f.NotID.IsZero() {
		q.where("x.id <> ?", s.numberOf(f.NotID))
	}
	if !f.Document.IsZero() {
		q.where(document+" = ?", s.numberOf(f.Document))
	}
	if journey := s.numberOf(f.Journey); !f.Journey.IsZero() {
		q.where(document+" IN (SELECT CAST(? AS BIGINT) UNION ALL SELECT id FROM documents WHERE journey = ?)", journey, journey)
	}
	if sentAs := s.numberOf(f.SentAs); !f.SentAs.IsZero() {
		// An outgoing id is that of one of the chain's attempts.
		q.where("x.message_id = ? AND x.document IN (SELECT document FROM deliveries WHERE id = ? UNION ALL SELECT document FROM work WHERE id = ?)", sentAs, sentAs, sentAs)
	}
	q.byID = len(q.conditions) > before
}

// eachSelection visits the queries that together find what matches, with the
// newer spans of ids first, for as long as visit wants more.
func (s *Store) eachSelection(r reader, f exchange.Filter, before exchange.ID, visit func(*selection) (more bool, err error)) error {
	bounds := span{exchange.FirstNumberAt(f.Since), math.MaxInt64}
	if !f.Until.IsZero() {
		bounds.high = exchange.FirstNumberAt(f.Until) - 1
	}
	if !before.IsZero() {
		bounds.high = min(bounds.high, before.Number-1)
	}
	filters := []exchange.Filter{f}
	if id, err := exchange.ParseID(f.MessageID); err == nil && id.Installation == s.installation && f.Kind != exchange.KindDocument {
		f.Kind = exchange.KindDelivery
		f.MessageID = ""
		f.SentAs = id
		filters = append(filters, f)
	}
	if id, err := exchange.ParseID(f.Text); err == nil && id.Installation == s.installation {
		// One of our own ids: that of an exchange, which the attempts of its chain also went out under.
		byID, sent := filters[0], filters[0]
		byID.Text, byID.ID = "", id
		sent.Text = ""
		sent.SentAs = id
		sent.NotID = id
		filters = append(filters, byID)
		if sent.Kind != exchange.KindDocument {
			sent.Kind = exchange.KindDelivery
			filters = append(filters, sent)
		}
	}
	known := map[string][]span{}
	for _, f := range filters {
		for _, on := range shelvesFor(f) {
			base := s.selecting(on, f)
			if base.byID {
				base.terms = nil
			}
			spans, cached := known[fmt.Sprint(base.terms)]
			if !cached {
				var err error
				if spans, err = spansWith(r, base.terms); err != nil {
					return err
				}
				known[fmt.Sprint(base.terms)] = spans
			}
			if err := base.visitSpans(spans, bounds, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *selection) visitSpans(spans []span, bounds span, visit func(*selection) (bool, error)) error {
	for _, ids := range spans {
		part := &selection{shelf: q.shelf, flagged: q.flagged, conditions: slices.Clone(q.conditions), args: slices.Clone(q.args)}
		low, high, column := max(ids.low, bounds.low), min(ids.high, bounds.high), "x.id"
		if low > high {
			continue
		}
		if q.flagged {
			column = "a.id"
		}
		if q.byID {
			column = "x.id + 0" // keeps the planner off the range, which is everything
		}
		part.order = column
		part.where(column+" BETWEEN ? AND ?", low, high)
		if more, err := visit(part); err != nil || !more {
			return err
		}
	}
	return nil
}
