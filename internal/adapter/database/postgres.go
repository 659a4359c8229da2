package database

import (
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"net/url"
	"regexp"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"bitween/internal/exchange"
)

var postgres = &dialect{
	syntax: syntax{
		quote:       `"`,
		placeholder: func(n int) string { return "$" + strconv.Itoa(n) },
		inert:       regexp.MustCompile(`^(?s:[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/)`),
		dollars:     true,
	},
	schemes:  []string{"postgres", "postgresql"},
	checkURL: func(*url.URL) error { return nil }, // It may name files that only the server has.
	open:     openPostgres,
	judge:    judgePostgres,
	kinds: map[string]kind{
		"INT2": integer, "INT4": integer, "INT8": integer, "OID": integer, "NUMERIC": decimal, "FLOAT4": single, "FLOAT8": double,
		"BOOL": boolean, "JSON": document, "JSONB": document, "BYTEA": binary, "DATE": date, "TIMESTAMP": localTime, "TIMESTAMPTZ": instant,
	},
	bind: func(k kind, text string) (any, error) {
		if k == binary {
			return base64.StdEncoding.DecodeString(text)
		}
		return text, nil // The server reads it as the type that it needs.
	},
	comparesRows:     true,
	openTransactions: openPostgresTransactions,
	tablesQuery: `SELECT quote_ident(table_schema) || '.' || quote_ident(table_name) FROM information_schema.tables
		WHERE table_schema NOT IN ('pg_catalog', 'information_schema') ORDER BY 1`,
}

func openPostgres(s *Settings, address *url.URL, clientName string) (*sql.DB, error) {
	config, err := pgx.ParseConfig(address.String())
	if err != nil {
		return nil, errors.New("url: one of its parameters is wrong, or names a file that cannot be read")
	}
	// Not PGPASSWORD or .pgpass, which may be the store's.
	if password, _ := address.User.Password(); !address.Query().Has("password") {
		config.Password = password
	}
	if s.TLS != nil {
		if config.TLSConfig, err = s.tlsConfig(config.Host); err != nil {
			return nil, err
		}
		config.Fallbacks = nil
	}
	// No named statements, so that it works behind a pooler.
	config.DefaultQueryExecMode, config.ConnectTimeout = pgx.QueryExecModeCacheDescribe, connectTime
	config.RuntimeParams["client_encoding"], config.RuntimeParams["application_name"] = "UTF8", clientName
	config.DialFunc = dialer.DialContext
	return stdlib.OpenDB(*config), nil
}

func judgePostgres(err error) *exchange.Failure {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return nil
	}
	kind := exchange.Refused
	switch code := refusal.Code; {
	case code == "23503": // The row that it refers to may yet come.
	case code[:2] == "22", code[:2] == "23", code == "P0001":
		kind = exchange.Unacceptable
	case code[:2] == "28", code == "42501":
		kind = exchange.Unauthorized
	case code == "42P01", code == "42703", code == "42883", code == "3F000":
		kind = exchange.Unroutable
	case code[:2] == "42":
		kind = exchange.Misconfigured
	case code[:2] == "08", code[:3] == "57P", code == "53300", code == "25006", code == "3D000":
		kind = exchange.Unreachable
	}
	return exchange.Fail(kind, "%s (SQLSTATE %s)", refusal.Message, refusal.Code)
}

// openPostgresTransactions reads pg_locks, which every user may. Each transaction locks its
// virtual id from its start, which now() gives, and keeps only its real id once it is prepared.
func openPostgresTransactions(ctx context.Context, db *sql.DB) ([]string, error) {
	var isReplica bool
	if err := db.QueryRowContext(ctx, `SELECT pg_is_in_recovery()`).Scan(&isReplica); err != nil {
		return nil, err
	} else if isReplica {
		return nil, errHidden
	}
	return queryTexts(ctx, db, `SELECT coalesce(l.virtualxid, l.transactionid::text) FROM pg_locks l LEFT JOIN pg_stat_activity a USING (pid)
		WHERE l.locktype IN ('virtualxid', 'transactionid') AND l.mode = 'ExclusiveLock'
		AND (l.pid IS NULL OR l.pid <> pg_backend_pid() AND a.datname = current_database() AND a.usesysid IS NOT NULL)`)
}
