package store

import (
	"context"
	"fmt"
	"time"

	"bitween/internal/audit"
	"bitween/internal/auth"
	"bitween/internal/exchange"
)

const tokenColumns = "id, name, role, created_by, expires_at"

var tokensTable = newTable("tokens", tokenColumns+", hash")

func (s *Store) tokenTargets(t *auth.Token) []any {
	return []any{s.intoID(&t.ID), &t.Name, intoText(&t.Role), &t.CreatedBy, intoTime(&t.ExpiresAt)}
}

func describeToken(t *auth.Token) string {
	return fmt.Sprintf("name: %q\nrole: %s\nexpiresAt: %s\n", t.Name, t.Role, t.ExpiresAt.Format(time.RFC3339))
}

// AddToken stores a token as the caller's work, and sets its ID and CreatedBy.
func (s *Store) AddToken(ctx context.Context, t *auth.Token) error {
	t.ID, t.CreatedBy = s.NewID(), auth.CallerOf(ctx).Name
	return s.db.write(ctx, func(w writer) error {
		if err := w.insert(tokensTable, []any{t.ID.Number, text(t.Name), string(t.Role), t.CreatedBy, millis(t.ExpiresAt), t.Hash}); err != nil {
			return err
		}
		return s.audit(w, t.CreatedBy, audit.Entry{Action: "create", Target: "tokens/" + t.ID.String(), After: describeToken(t)})
	})
}

// Tokens lists them newest first, the expired included, without their hashes.
func (s *Store) Tokens(ctx context.Context) (tokens []auth.Token, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var t auth.Token
		return scanEach(r, `SELECT `+tokenColumns+` FROM tokens ORDER BY id DESC`, nil, s.tokenTargets(&t), func() { tokens = append(tokens, t) })
	})
	return tokens, err
}

// RevokeToken returns once no node admits the token.
func (s *Store) RevokeToken(ctx context.Context, id exchange.ID) error {
	return s.changeAccounts(ctx, func(w writer) error {
		var t auth.Token
		if err := scanOne(w, `DELETE FROM tokens WHERE id = ? RETURNING `+tokenColumns, []any{s.numberOf(id)}, s.tokenTargets(&t)...); err != nil {
			return err
		}
		return s.audit(w, auth.CallerOf(ctx).Name, audit.Entry{Action: "revoke", Target: "tokens/" + id.String(), Before: describeToken(&t)})
	})
}

// CallerWithToken fails with exchange.ErrNotFound for a token that is unknown, revoked or expired.
func (s *Store) CallerWithToken(ctx context.Context, hash []byte) (*auth.Caller, error) {
	caller := new(auth.Caller)
	return caller, s.readOne(ctx, `SELECT 'token:' || name, role FROM tokens WHERE hash = ? AND expires_at > ?`,
		[]any{hash, millis(time.Now())}, &caller.Name, intoText(&caller.Role))
}
