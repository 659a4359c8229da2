package store

import (
	"errors"

	"bitween/internal/exchange"
)

type jobItem struct {
	exchange   int64
	isDocument bool
}

var jobResultsTable = table{
	name: "job_items", columns: []string{"job", "exchange", "is_document", "result"},
	onConflict: `ON CONFLICT (job, exchange) DO UPDATE SET result = excluded.result`,
}

// doItems returns the exchange that each item has made. It passes over those that have changed since they were counted.
func (s *Store) doItems(w writer, added *additions, action exchange.Action, items []jobItem, again func(*exchange.Document) *exchange.Arrival) (map[int64]exchange.ID, error) {
	results := map[int64]exchange.ID{}
	var deliveries []int64
	for _, item := range items {
		if action == exchange.ActionRetry && !item.isDocument {
			deliveries = append(deliveries, item.exchange)
			continue
		}
		switch result, err := s.doItem(w, added, action, item, again); {
		case err == nil:
			results[item.exchange] = result
		case !errors.Is(err, exchange.ErrWrongState) && !errors.Is(err, exchange.ErrNotFound):
			return nil, err
		}
	}
	if len(deliveries) == 0 {
		return results, nil
	}
	return results, s.retryUnsettled(w, added, deliveries, results)
}

// retryUnsettled takes deliveries that failed, and scheduled retries.
func (s *Store) retryUnsettled(w writer, added *additions, ids []int64, results map[int64]exchange.ID) error {
	among, list := s.db.oneOf("id", ids)
	_, err := scanColumn[int64](w, `SELECT id FROM deliveries WHERE id IN (SELECT chain FROM deliveries WHERE `+among+` UNION ALL SELECT chain FROM work WHERE `+among+`)
		ORDER BY id`+s.db.locking("FOR UPDATE"), list, list)
	if err != nil {
		return err
	}
	var lasts []exchange.Attempt
	var items []int64
	var last exchange.Attempt
	var item int64
	columns := prefixed("x", attemptColumns)
	err = scanEach(w, `SELECT `+columns+`, x.id FROM deliveries x WHERE x.`+among+` AND `+unsettled+`
		UNION ALL SELECT `+columns+`, w.id FROM work w JOIN deliveries x ON x.id = w.retry_of WHERE w.`+among+` ORDER BY 1`,
		[]any{list, list}, append(s.attemptTargets(&last), &item), func() { lasts, items = append(lasts, last), append(items, item) })
	if err != nil {
		return err
	}
	retries, err := s.retryAfter(w, added, lasts, nil)
	for i, last := range lasts {
		if retry := retries[last.Chain]; retry != nil {
			results[items[i]] = retry.ID
		}
	}
	return err
}

func (s *Store) doItem(w writer, added *additions, action exchange.Action, item jobItem, again func(*exchange.Document) *exchange.Arrival) (exchange.ID, error) {
	switch action {
	case exchange.ActionDismiss:
		return exchange.ID{}, s.dismiss(w, item.exchange)
	case exchange.ActionReplay:
		attempt, err := s.replay(w, added, item.exchange)
		return attempt.ID, err
	}
	var old exchange.Document
	if err := scanOne(w, `SELECT `+documentColumns+`, `+bodyColumns+` FROM documents WHERE id = ?`, []any{item.exchange}, append(s.documentTargets(&old, new(int64)), bodyTargets(&old.Body)...)...); err != nil {
		return exchange.ID{}, err
	}
	arrival := again(&old)
	if arrival == nil {
		return exchange.ID{}, nil
	}
	if replaced, err := s.replace(w, arrival); err != nil || !replaced {
		return exchange.ID{}, err
	}
	return arrival.Document.ID, s.admit(w, added, []*exchange.Arrival{arrival})
}
