// Package database reads rows from PostgreSQL and MySQL, and runs statements on them.
package database

import (
	"context"
	"database/sql"
	"errors"
	"net/url"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// Postgres is the data source `postgres`.
var Postgres = providerOf(postgres)

// MySQL is the data source `mysql`.
var MySQL = providerOf(mysql)

func providerOf(d *dialect) adapter.Provider {
	return adapter.Provider{
		NewSettings:         func() adapter.Source { return &Settings{dialect: d} },
		NewEndpointSettings: func() any { return new(struct{}) },
	}
}

// dialect is all that differs between the databases.
type dialect struct {
	syntax
	// schemes are those of its URL, the usual one first.
	schemes []string
	// checkURL may not quote the URL.
	checkURL func(*url.URL) error
	open     func(s *Settings, address *url.URL, clientName string) (*sql.DB, error)
	// judge is nil unless the server itself gave the error.
	judge func(error) *exchange.Failure
	// kinds are by the driver's name for a column's type. Any other is text.
	kinds map[string]kind
	// bind makes a parameter of a value's text.
	bind func(k kind, text string) (any, error)
	// comparesRows says that (a, b) >= (x, y) can use an index.
	comparesRows bool
	// preparesEachRun says that the driver prepares and closes a statement for each run, unless it is given one.
	preparesEachRun bool
	// openTransactions names those that have not ended. It fails with errHidden if the server does not show them.
	openTransactions func(context.Context, *sql.DB) ([]string, error)
	// tablesQuery lists the tables and views, in order.
	tablesQuery string
}

// Settings are a data source's.
type Settings struct {
	URL      string        `json:"url" required:"true" secret:"url" doc:"postgres:// or mysql://, then user:password@host:port/database."`
	Username string        `json:"username" doc:"Replaces the URL's user."`
	Password string        `json:"password" secret:"true" doc:"Replaces the URL's password, and needs no percent-encoding."`
	TLS      *adapter.TLS  `json:"tls" doc:"Insists on TLS and checks the server's certificate, whatever the URL says."`
	Timeout  spec.Duration `json:"timeout" default:"1m" min:"100ms" max:"1h" doc:"How long one query or statement may take."`

	dialect *dialect
}

// Check implements spec.Checker.
func (s *Settings) Check() (problems spec.Problems) {
	if _, err := s.address(); err != nil {
		problems.Add("url", "%s", err)
	}
	return problems
}

// CheckEndpoint implements adapter.Source.
func (s *Settings) CheckEndpoint(string) error {
	return errors.New("a database has no endpoints; give a subscription receive, with a query")
}
