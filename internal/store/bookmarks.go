package store

import (
	"context"

	"bitween/internal/exchange"
)

var bookmarksTable = table{
	name: "bookmarks", columns: []string{"subscription", "data_source", "value"},
	onConflict: `ON CONFLICT (subscription, data_source) DO UPDATE SET value = excluded.value`,
}

// Bookmark is how far a subscription's receive has come, or nil.
func (s *Store) Bookmark(ctx context.Context, dataSource, subscription string) (value []byte, err error) {
	err = s.readOne(ctx, `SELECT value FROM bookmarks WHERE subscription = ? AND data_source = ?`, []any{subscription, dataSource}, &value)
	return value, unlessMissing(err)
}

func saveBookmarks(w writer, arrivals []*exchange.Arrival) error {
	for _, a := range arrivals {
		if a.Bookmark != nil && a.Verdict.Fate != exchange.Fenced {
			if err := w.insert(bookmarksTable, []any{a.Document.Endpoint, a.Document.DataSource, a.Bookmark}); err != nil {
				return err
			}
		}
	}
	return nil
}
