package store

import (
	"cmp"
	"context"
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
	isDocumentStatus := f.Status == exchange.Routed || f.Status == exchange.Unrouted || f.Status == exchange.Invalid
	if f.Kind != exchange.KindDelivery && f.Subscription == "" && (f.Status == "" || isDocumentStatus) {
		shelves = append(shelves, documentShelf)
	}
	if f.Kind != exchange.KindDocument && !isDocumentStatus {
		if f.Status != exchange.Pending {
			shelves = append(shelves, deliveryShelf)
		}
		if f.Status == exchange.Pending || f.Status == "" {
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
}

func (q *selection) where(condition string, args ...any) {
	q.conditions, q.args = append(q.conditions, condition), append(q.args, args...)
}

func (q *selection) equal(column, value string) {
	if value != "" {
		q.where(column+" = ?", text(value))
	}
}

// sql joins the documents only if columns or a condition need them.
func (q *selection) sql(columns string) string {
	where := strings.Join(append([]string{"TRUE"}, q.conditions...), " AND ")
	if q.shelf == documentShelf {
		return strings.ReplaceAll("SELECT "+columns+" FROM documents x WHERE "+where, "d.", "x.")
	}
	from := string(q.shelf) + " x"
	if strings.Contains(columns+where, "d.") {
		from += " JOIN documents d ON d.id = x.document"
	}
	return "SELECT " + columns + " FROM " + from + " WHERE " + where
}

func (s *Store) selecting(on shelf, f exchange.Filter) *selection {
	q := &selection{shelf: on}
	q.equal("x.gateway", f.Gateway)
	q.equal("x.subscription", f.Subscription)
	q.equal("d.information_type", f.InformationType)
	q.equal("d.data_source", f.DataSource)
	q.equal("d.correlation_id", f.CorrelationID)
	if on != pendingShelf {
		q.equal("x.status", string(f.Status))
	}
	if !f.ID.IsZero() {
		q.where("x.id = ?", s.numberOf(f.ID))
	}
	if !f.Document.IsZero() {
		q.where("d.id = ?", s.numberOf(f.Document))
	}
	if outgoing, err := exchange.ParseID(f.MessageID); err == nil && on != documentShelf {
		q.where("(d.message_id = ? OR x.message_id = ?)", f.MessageID, s.numberOf(outgoing))
	} else {
		q.equal("d.message_id", f.MessageID)
	}
	for name, values := range f.Properties {
		for _, value := range values {
			q.where(s.db.contains("d.properties"), encodeProperties(exchange.Properties{name: {value}}))
		}
	}
	if !f.Since.IsZero() {
		q.where("x.id >= ?", exchange.FirstNumberAt(f.Since))
	}
	if !f.Until.IsZero() {
		q.where("x.id < ?", exchange.FirstNumberAt(f.Until))
	}
	return q
}

// Count counts the exchanges that match.
func (s *Store) Count(ctx context.Context, f exchange.Filter) (total int64, err error) {
	err = s.db.read(ctx, func(r reader) error {
		for _, on := range shelvesFor(f) {
			var count int64
			q := s.selecting(on, f)
			if err := scanOne(r, q.sql("count(*)"), q.args, &count); err != nil {
				return err
			}
			total += count
		}
		return nil
	})
	return total, err
}

// List returns a page of the exchanges that match, newest first.
func (s *Store) List(ctx context.Context, f exchange.Filter, page exchange.Page) (records []exchange.Record, err error) {
	err = s.db.read(ctx, func(r reader) error {
		for _, on := range shelvesFor(f) {
			q := s.selecting(on, f)
			if !page.Before.IsZero() {
				q.where("x.id < ?", page.Before.Number)
			}
			columns, targets, record := s.recordReader(on)
			err := scanEach(r, q.sql(columns)+" ORDER BY x.id DESC LIMIT ?", append(q.args, page.Limit), targets, func() { records = append(records, record()) })
			if err != nil {
				return err
			}
		}
		return nil
	})
	slices.SortFunc(records, func(a, b exchange.Record) int { return cmp.Compare(b.ID().Number, a.ID().Number) })
	return records[:min(len(records), page.Limit)], err
}

// recordReader returns what to select from a shelf, where to scan it to, and
// the function that makes a Record of each scanned row.
func (s *Store) recordReader(on shelf) (columns string, targets []any, record func() exchange.Record) {
	var r exchange.Record
	columns, targets = prefixed("d", documentColumns), s.documentTargets(&r.Document, &r.InputSize)
	if on == documentShelf {
		return columns, targets, func() exchange.Record { return r }
	}
	delivery := exchange.Delivery{Status: exchange.Pending}
	var outputType, responseType string
	var outputSize, responseSize *int64
	columns, targets = columns+", "+prefixed("x", attemptColumns), append(targets, s.attemptTargets(&delivery.Attempt)...)
	if on == pendingShelf {
		columns, targets = columns+", x.due_at", append(targets, intoTime(&r.Due))
	} else {
		columns += ", " + prefixed("x", resultColumns) + `, x.output_type, x.response_type,
			CASE WHEN x.passed_through = 1 THEN d.size ELSE length(x.output) END, length(x.response)`
		targets = append(append(targets, resultTargets(&delivery)...), intoText(&outputType), intoText(&responseType), &outputSize, &responseSize)
	}
	return columns, targets, func() exchange.Record {
		found := r
		found.Delivery = new(delivery)
		if outputSize != nil {
			found.Delivery.Output, found.OutputSize = &exchange.File{ContentType: outputType}, *outputSize
		}
		if responseSize != nil {
			found.Delivery.Response, found.ResponseSize = &exchange.File{ContentType: responseType}, *responseSize
		}
		return found
	}
}

// Get returns one exchange.
func (s *Store) Get(ctx context.Context, id exchange.ID) (exchange.Record, error) {
	if id.IsZero() {
		return exchange.Record{}, exchange.ErrNotFound
	}
	records, err := s.List(ctx, exchange.Filter{ID: id}, exchange.Page{Limit: 1})
	if err != nil || len(records) == 0 {
		return exchange.Record{}, cmp.Or(err, exchange.ErrNotFound)
	}
	return records[0], nil
}

// Input returns the body that an exchange started from.
func (s *Store) Input(ctx context.Context, record exchange.Record) (body []byte, err error) {
	err = s.readOne(ctx, `SELECT body FROM documents WHERE id = ?`, []any{record.Document.ID.Number}, &body)
	return body, err
}

// Output returns the body that a delivery sent, or tried to.
func (s *Store) Output(ctx context.Context, record exchange.Record) (body []byte, err error) {
	if record.Delivery != nil && record.Delivery.PassedThrough {
		return s.Input(ctx, record)
	}
	err = s.readOne(ctx, `SELECT output FROM deliveries WHERE id = ? AND output IS NOT NULL`, []any{record.ID().Number}, &body)
	return body, err
}

// Response returns what a delivery's destination answered.
func (s *Store) Response(ctx context.Context, record exchange.Record) (body []byte, err error) {
	err = s.readOne(ctx, `SELECT response FROM deliveries WHERE id = ? AND response IS NOT NULL`, []any{record.ID().Number}, &body)
	return body, err
}
