package store

import (
	"cmp"
	"context"
	"slices"

	"bitween/internal/exchange"
)

// Count counts the exchanges that match.
func (s *Store) Count(ctx context.Context, f exchange.Filter) (total int64, err error) {
	err = s.db.read(ctx, func(r reader) error {
		return s.eachSelection(r, f, exchange.ID{}, func(q *selection) (bool, error) {
			var count int64
			err := scanOne(r, q.sql("count(*)"), q.args, &count)
			total += count
			return true, err
		})
	})
	return total, err
}

// List returns a page of the exchanges that match, newest first.
func (s *Store) List(ctx context.Context, f exchange.Filter, page exchange.Page) (records []exchange.Record, err error) {
	err = s.db.read(ctx, func(r reader) error {
		found := map[shelf]int{}
		return s.eachSelection(r, f, page.Before, func(q *selection) (bool, error) {
			columns, targets, record := s.recordReader(q.shelf)
			err := scanEach(r, q.sql(columns)+" ORDER BY "+q.order+" DESC LIMIT ?", append(q.args, page.Limit), targets, func() {
				records = append(records, record())
				found[q.shelf]++
			})
			return found[q.shelf] < page.Limit, err
		})
	})
	slices.SortFunc(records, func(a, b exchange.Record) int { return cmp.Compare(b.ID().Number, a.ID().Number) })
	return records[:min(len(records), page.Limit)], err
}

// recordReader returns what to select from a shelf, where to scan it to, and
// the function that makes a Record of each scanned row.
func (s *Store) recordReader(on shelf) (columns string, targets []any, record func() exchange.Record) {
	var r exchange.Record
	columns, targets = prefixed("d", documentColumns), s.documentTargets(&r.Document, &r.InputSize)
	columns += ", (SELECT count(*) FROM attention WHERE id = x.id)"
	targets = append(targets, intoFlag(&r.NeedsAttention))
	if on == documentShelf {
		return columns, targets, func() exchange.Record { return r }
	}
	delivery := exchange.Delivery{Status: exchange.Pending}
	var outputType, responseType string
	var outputSize, responseSize *int64
	columns += ", " + prefixed("x", attemptColumns)
	targets = append(targets, s.attemptTargets(&delivery.Attempt)...)
	var ownSize *int64
	var ownType string
	columns += ", (SELECT length(body) FROM inputs WHERE id = x.input), (SELECT content_type FROM inputs WHERE id = x.input)"
	targets = append(targets, &ownSize, intoText(&ownType))
	if on == pendingShelf {
		columns += ", x.due_at, (SELECT chain FROM order_heads WHERE order_key = x.order_key AND x.sequence IS NOT NULL)"
		targets = append(targets, intoTime(&r.Due), s.intoID(&r.WaitsFor))
	} else {
		columns += ", " + prefixed("x", resultColumns) + `, x.output_type, x.response_type, length(x.output), length(x.response)`
		targets = append(append(targets, resultTargets(&delivery)...), intoText(&outputType), intoText(&responseType), &outputSize, &responseSize)
	}
	return columns, targets, func() exchange.Record {
		found := r
		found.Delivery = new(delivery)
		if ownSize != nil {
			found.InputSize = *ownSize
			found.Document.ContentType = ownType
			found.Document.ContentEncoding = ""
		}
		if delivery.PassedThrough {
			outputSize = new(found.InputSize)
		}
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
	if record.Delivery != nil && !record.Delivery.Input.IsZero() {
		err = s.readOne(ctx, `SELECT body FROM inputs WHERE id = ?`, []any{record.Delivery.Input.Number}, &body)
	} else {
		err = s.readOne(ctx, `SELECT `+bodyColumns+` FROM documents WHERE id = ?`, []any{record.Document.ID.Number}, bodyTargets(&body)...)
	}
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
