package store

import (
	"context"
	"errors"
	"time"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

// LogInByOIDC fails with exchange.ErrNotFound unless an administrator has
// listed the person's email address, or the claims give a role.
func (s *Store) LogInByOIDC(ctx context.Context, who auth.Identity, session auth.Credential) error {
	var admitted bool
	err := s.writeAccounts(ctx, func(w writer) error {
		name, err := s.accountOf(w, who)
		admitted = name != ""
		if err != nil || !admitted {
			return err
		}
		return startSession(w, name, session)
	})
	if err == nil && !admitted {
		return exchange.ErrNotFound
	}
	return err
}

// accountOf brings an account in line with the claims, and is empty for a person who has none.
func (s *Store) accountOf(w writer, who auth.Identity) (name string, err error) {
	var role auth.Role
	var byClaim bool
	err = scanOne(w, `SELECT name, role, by_claim FROM accounts WHERE subject = ?`, []any{text(who.Subject)}, &name, intoText(&role), intoFlag(&byClaim))
	switch {
	case errors.Is(err, exchange.ErrNotFound):
		return s.firstAccountOf(w, who)
	case err != nil || !byClaim || role == who.Role:
		return name, err
	case who.Role == "":
		return "", s.deleteAccount(w, auth.Provider, auth.Account{Name: name, Role: role})
	}
	if _, err := w.exec(`UPDATE accounts SET role = ? WHERE name = ?`, string(who.Role), name); err != nil {
		return "", err
	}
	return name, s.audit(w, auth.Provider, accountEntry(name, role, who.Role))
}

// firstAccountOf never takes over an account that has a password, or another subject.
func (s *Store) firstAccountOf(w writer, who auth.Identity) (string, error) {
	listed, err := w.exec(`UPDATE accounts SET subject = ? WHERE name = ? AND subject IS NULL AND password_hash IS NULL`, text(who.Subject), who.Email)
	if err != nil || listed > 0 {
		return who.Email, err
	} else if who.Role == "" {
		return "", nil
	}
	made, err := w.exec(`INSERT INTO accounts (name, role, subject, by_claim, created_at) VALUES (?, ?, ?, 1, ?) ON CONFLICT DO NOTHING`,
		who.Name, string(who.Role), text(who.Subject), millis(time.Now()))
	if err != nil || made == 0 {
		return "", err
	}
	return who.Name, s.audit(w, auth.Provider, accountEntry(who.Name, "", who.Role))
}
