package servers

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
)

// NewDatabase creates an empty database on a PostgreSQL server, and returns its URL.
func NewDatabase(ctx context.Context, server string) (database string, drop func(), err error) {
	name := "bitween_" + strings.ToLower(rand.Text())
	run := func(ctx context.Context, statement string) error {
		conn, err := pgx.Connect(ctx, server)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statement)
		return err
	}
	if err := run(ctx, "CREATE DATABASE "+name); err != nil {
		return "", nil, err
	}
	parsed, err := url.Parse(server)
	if err != nil {
		return "", nil, err
	}
	parsed.Path = "/" + name
	return parsed.String(), func() { _ = run(context.Background(), "DROP DATABASE "+name+" WITH (FORCE)") }, nil
}

// WantsPostgres reports whether this run of the tests is the one on PostgreSQL.
func WantsPostgres() bool { return os.Getenv("BITWEEN_TEST_STORE") == "postgres" }
