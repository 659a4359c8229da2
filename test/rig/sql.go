package rig

import (
	"database/sql"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver pgx.

	"bitween/test/servers"
)

// SQL is a user's database, for a data source.
type SQL struct {
	URL, CAFile string
	DB          *sql.DB
	t           T
}

// StartSQL starts the server of a provider, postgres or mysql, and returns what makes empty databases on it.
func StartSQL(t testing.TB, provider string) func(T) SQL {
	if provider == "mysql" {
		server, err := servers.StartMySQL(t.Context())
		RequireServer(t, err)
		t.Cleanup(server.Stop)
		return func(t T) SQL {
			url, db, err := server.NewDatabase(t.Context())
			Check(t, err)
			return newSQL(t, url, server.CAFile, db)
		}
	}
	server, err := servers.StartPostgres(t.Context())
	Check(t, err)
	t.Cleanup(server.Stop)
	return func(t T) SQL {
		database := OpenPostgres(t, NewDatabase(t, server.URL))
		database.CAFile = server.CAFile
		return database
	}
}

// OpenPostgres is for a database that exists.
func OpenPostgres(t T, url string) SQL {
	db, err := sql.Open("pgx", url)
	Check(t, err)
	return newSQL(t, url, "", db)
}

func newSQL(t T, url, caFile string, db *sql.DB) SQL {
	t.Cleanup(func() { db.Close() })
	return SQL{url, caFile, db, t}
}

// Exec runs a statement that must succeed.
func (s SQL) Exec(statement string, args ...any) {
	s.t.Helper()
	_, err := s.DB.Exec(statement, args...)
	Check(s.t, err)
}

// Count takes what follows FROM.
func (s SQL) Count(rows string) (count int) {
	s.t.Helper()
	Check(s.t, s.DB.QueryRow("SELECT count(*) FROM "+rows).Scan(&count))
	return count
}
