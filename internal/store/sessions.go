package store

import (
	"context"
	"time"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

// LogIn fails with exchange.ErrNotFound unless the account still has the password that was checked.
func (s *Store) LogIn(ctx context.Context, checked auth.Account, session auth.Credential) error {
	return s.writeAccounts(ctx, func(w writer) error {
		if a, err := readAccount(w, checked.Name); err != nil {
			return err
		} else if a.PasswordHash != checked.PasswordHash {
			return exchange.ErrNotFound
		}
		return startSession(w, checked.Name, session)
	})
}

// startSession also purges, so the table holds no more than one session's life of logins.
func startSession(w writer, account string, session auth.Credential) error {
	now := millis(time.Now())
	if _, err := w.exec(`DELETE FROM sessions WHERE expires_at <= ?`, now); err != nil {
		return err
	}
	if _, err := w.exec(`UPDATE accounts SET last_login_at = ? WHERE name = ?`, now, account); err != nil {
		return err
	}
	_, err := w.exec(`INSERT INTO sessions (hash, account, expires_at) VALUES (?, ?, ?)`, session.Hash, account, millis(session.ExpiresAt))
	return err
}

// CallerWithSession fails with exchange.ErrNotFound for a session that has ended.
func (s *Store) CallerWithSession(ctx context.Context, hash []byte) (*auth.Caller, error) {
	caller := &auth.Caller{Session: hash}
	return caller, s.readOne(ctx, `SELECT name, role FROM sessions JOIN accounts ON name = account WHERE hash = ? AND expires_at > ?`,
		[]any{hash, millis(time.Now())}, &caller.Name, intoText(&caller.Role))
}

// LogOut returns once no node admits the session.
func (s *Store) LogOut(ctx context.Context, hash []byte) error {
	_, err := s.execute(ctx, `DELETE FROM sessions WHERE hash = ?`, hash)
	auth.LoginTrust.AwaitEnd()
	return err
}
