package store

import (
	"context"
	"fmt"
	"time"

	"bitween/internal/audit"
	"bitween/internal/auth"
	"bitween/internal/exchange"
)

const accountColumns = "name, role, password_hash, created_at, last_login_at"

var errLastAdministrator = fmt.Errorf("%w: it is the last administrator; make another first", exchange.ErrWrongState)

func accountTargets(a *auth.Account) []any {
	return []any{&a.Name, intoText(&a.Role), intoText(&a.PasswordHash), intoTime(&a.CreatedAt), intoTime(&a.LastLoginAt)}
}

func readAccount(r reader, name string) (a auth.Account, err error) {
	err = scanOne(r, `SELECT `+accountColumns+` FROM accounts WHERE name = ?`, []any{text(name)}, accountTargets(&a)...)
	return a, err
}

// Account fails with exchange.ErrNotFound if there is none of that name.
func (s *Store) Account(ctx context.Context, name string) (a auth.Account, err error) {
	err = s.db.read(ctx, func(r reader) error {
		a, err = readAccount(r, name)
		return err
	})
	return a, err
}

// Accounts lists them by name.
func (s *Store) Accounts(ctx context.Context) (accounts []auth.Account, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var a auth.Account
		return scanEach(r, `SELECT `+accountColumns+` FROM accounts ORDER BY name`, nil, accountTargets(&a), func() { accounts = append(accounts, a) })
	})
	return accounts, err
}

// HasAccounts is false until the first is made.
func (s *Store) HasAccounts(ctx context.Context) (bool, error) {
	names, err := readColumn[string](ctx, s, `SELECT name FROM accounts LIMIT 1`)
	return len(names) > 0, err
}

// writeAccounts runs one change at a time, so two administrators cannot each remove the other.
func (s *Store) writeAccounts(ctx context.Context, do func(writer) error) error {
	return s.db.write(ctx, func(w writer) error {
		if _, err := w.exec(`UPDATE installation SET id = id`); err != nil {
			return err
		}
		return do(w)
	})
}

// changeAccounts returns once every node heeds the change.
func (s *Store) changeAccounts(ctx context.Context, do func(writer) error) error {
	err := s.writeAccounts(ctx, do)
	if err == nil {
		auth.LoginTrust.AwaitEnd()
	}
	return err
}

// PutAccount makes or changes an account. An empty PasswordHash leaves the
// password alone; a new one ends the account's sessions, except the caller's.
func (s *Store) PutAccount(ctx context.Context, a auth.Account) error {
	return s.changeAccounts(ctx, func(w writer) error { return s.putAccount(w, auth.CallerOf(ctx), "", a) })
}

// ChangePassword fails with exchange.ErrNotFound unless the account still has the password that was checked.
func (s *Store) ChangePassword(ctx context.Context, checked auth.Account, newHash string) error {
	return s.changeAccounts(ctx, func(w writer) error {
		a, err := readAccount(w, checked.Name)
		if err != nil {
			return err
		} else if a.PasswordHash != checked.PasswordHash {
			return exchange.ErrNotFound
		}
		a.PasswordHash = newHash
		return s.putAccount(w, auth.CallerOf(ctx), "change-password", a)
	})
}

// putAccount is audited as action or, if that is empty, as a create or an update.
func (s *Store) putAccount(w writer, by auth.Caller, action string, a auth.Account) error {
	old, err := readAccount(w, a.Name)
	if unlessMissing(err) != nil {
		return err
	}
	if a.Role != auth.Administrator {
		if err := checkNotLastAdministrator(w, old); err != nil {
			return err
		}
	}
	if _, err := w.exec(`INSERT INTO accounts (name, role, password_hash, created_at) VALUES (?, ?, ?, ?) ON CONFLICT (name) DO UPDATE
		SET role = excluded.role, by_claim = 0, password_hash = coalesce(excluded.password_hash, accounts.password_hash)`,
		a.Name, string(a.Role), text(a.PasswordHash), millis(time.Now())); err != nil {
		return err
	}
	entry := accountEntry(a.Name, old.Role, a.Role)
	if action != "" {
		entry.Action = action
	}
	if a.PasswordHash != "" {
		entry.After += "# a new password\n"
		// It is then the only way in, which matters when the provider is why an account is recovered.
		if _, err := w.exec(`UPDATE accounts SET subject = NULL WHERE name = ?`, a.Name); err != nil {
			return err
		}
		if _, err := w.exec(`DELETE FROM sessions WHERE account = ? AND hash <> ?`, a.Name, blob(by.Session)); err != nil {
			return err
		}
	}
	return s.audit(w, by.Name, entry)
}

// DeleteAccount also ends its sessions.
func (s *Store) DeleteAccount(ctx context.Context, name string) error {
	return s.changeAccounts(ctx, func(w writer) error {
		old, err := readAccount(w, name)
		if err != nil {
			return err
		}
		if err := checkNotLastAdministrator(w, old); err != nil {
			return err
		}
		return s.deleteAccount(w, auth.CallerOf(ctx).Name, old)
	})
}

func (s *Store) deleteAccount(w writer, actor string, a auth.Account) error {
	for _, from := range []string{"accounts WHERE name", "sessions WHERE account", "setup_links WHERE account"} {
		if _, err := w.exec(`DELETE FROM `+from+` = ?`, a.Name); err != nil {
			return err
		}
	}
	return s.audit(w, actor, accountEntry(a.Name, a.Role, ""))
}

func checkNotLastAdministrator(r reader, a auth.Account) error {
	if a.Role != auth.Administrator {
		return nil
	}
	others, err := scanColumn[string](r, `SELECT name FROM accounts WHERE role = ? AND name <> ? LIMIT 1`, string(auth.Administrator), a.Name)
	if err == nil && len(others) == 0 {
		return errLastAdministrator
	}
	return err
}

// accountEntry takes no role for an account that does not exist.
func accountEntry(name string, before, after auth.Role) audit.Entry {
	entry := audit.Entry{Action: "update", Target: "accounts/" + name, Before: "role: " + string(before) + "\n", After: "role: " + string(after) + "\n"}
	if before == "" {
		entry.Action, entry.Before = "create", ""
	} else if after == "" {
		entry.Action, entry.After = "delete", ""
	}
	return entry
}
