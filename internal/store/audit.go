package store

import (
	"context"

	"bitween/internal/audit"
	"bitween/internal/auth"
	"bitween/internal/exchange"
)

const auditColumns = "id, actor, action, target, text_before, text_after"

var auditTable = newTable("audit", auditColumns)

// Audit records what the context's caller has done.
func (s *Store) Audit(ctx context.Context, entry audit.Entry) error {
	return s.db.write(ctx, func(w writer) error { return s.audit(w, auth.CallerOf(ctx).Name, entry) })
}

func (s *Store) audit(w writer, actor string, entries ...audit.Entry) error {
	var values []any
	for _, e := range entries {
		values = append(values, s.NewID().Number, text(actor), e.Action, text(e.Target), text(e.Before), text(e.After))
	}
	return w.insert(auditTable, values)
}

// ListAudit lists the trail, newest first.
func (s *Store) ListAudit(ctx context.Context, page exchange.Page) (entries []audit.Entry, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var e audit.Entry
		return scanEach(r, `SELECT `+auditColumns+` FROM audit WHERE id < ? ORDER BY id DESC LIMIT ?`, pageArgs(page),
			[]any{s.intoID(&e.ID), intoText(&e.Actor), &e.Action, &e.Target, intoText(&e.Before), intoText(&e.After)}, func() { entries = append(entries, e) })
	})
	return entries, err
}
