package database

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/format"
	"bitween/internal/spec"
)

const statementsAtOnce = 8

// Delivery is the adapter `bitween.sql`. Each message has a transaction of its own, and so fails alone.
var Delivery = adapter.Delivery{
	Providers:   []string{"postgres", "mysql"},
	NewSettings: func() adapter.Destination { return new(Statement) },
	Batch:       1,
	Parallel:    statementsAtOnce,
}

// Statement is a delivery's settings.
type Statement struct {
	Statement       string                `json:"statement" required:"true" multiline:"true" doc:"One SQL statement. In it, :name is a parameter."`
	Parameters      map[string]*expr.Expr `json:"parameters" doc:"An expression for each parameter. One that is left out is the output's field of that name."`
	MaxResponseSize spec.Size             `json:"maxResponseSize" default:"4MiB" min:"1KiB" max:"64MiB" doc:"Rows past this are left out of the response."`

	// parsed is by dialect.
	parsed sync.Map
}

// Check implements spec.Checker. It does not know the database, so it refuses only what neither takes.
func (s *Statement) Check() (problems spec.Problems) {
	one, other := s.parsedFor(postgres), s.parsedFor(mysql)
	if strings.Contains(s.Statement, `\(`) {
		problems.Add("statement", "does not interpolate, so that no value can become SQL; write :name, and give it in parameters")
	} else if one.problem() != "" && other.problem() != "" {
		problems.Add("statement", "%s", one.problem())
	}
	for _, name := range slices.Sorted(maps.Keys(s.Parameters)) {
		if !slices.Contains(one.names, name) && !slices.Contains(other.names, name) {
			problems.Add("parameters."+name, "the statement has no :%s outside quotes", name)
		}
	}
	return problems
}

func (s *Statement) parsedFor(d *dialect) statement {
	parsed, known := s.parsed.Load(d)
	if !known {
		parsed = d.parse(s.Statement)
		s.parsed.Store(d, parsed)
	}
	return parsed.(statement)
}

// Send implements adapter.Destination.
func (s *Statement) Send(ctx context.Context, through adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	results := make([]adapter.Result, len(messages))
	for i := range messages {
		results[i] = s.run(ctx, through.(*connection), &messages[i])
	}
	return results
}

func (s *Statement) run(ctx context.Context, c *connection, message *adapter.Outgoing) (result adapter.Result) {
	parsed := s.parsedFor(c.dialect)
	if problem := parsed.problem(); problem != "" {
		return adapter.Result{Err: exchange.Fail(exchange.Misconfigured, "statement: %s", problem)}
	}
	args, err := s.arguments(c.dialect, parsed.names, message)
	if err != nil {
		return adapter.Result{Err: err}
	}
	response := struct {
		MessageID string            `json:"messageId"`
		Count     int64             `json:"count"`
		Rows      []json.RawMessage `json:"rows,omitzero"`
	}{MessageID: message.MessageID}
	if text := c.text(parsed, 1); parsed.givesRows() {
		response.Rows = []json.RawMessage{}
		room := int(s.MaxResponseSize)
		err = c.query(ctx, text, args, func(all columns, rows *sql.Rows) error {
			return scan(rows, len(all), func(values []any) bool {
				row := all.appendObject(nil, values)
				if response.Count, room = response.Count+1, room-len(row); room >= 0 {
					response.Rows = append(response.Rows, row)
				} else {
					result.Incomplete = exchange.Fail(exchange.Misconfigured, "the rows were cut at maxResponseSize, %s", s.MaxResponseSize)
				}
				return true
			})
		})
	} else {
		err = c.do(ctx, func(ctx context.Context) error {
			done, err := c.db.ExecContext(ctx, text, args...)
			if err == nil {
				response.Count, err = done.RowsAffected()
			}
			return err
		})
	}
	if result.Err = err; err == nil {
		body, _ := json.Marshal(response) // The rows are valid JSON.
		result.Response = &exchange.File{ContentType: "application/json", Body: body}
	}
	return result
}

var outputReader = format.Reading{Format: "json"}.Reader()

func (s *Statement) arguments(d *dialect, names []string, message *adapter.Outgoing) (args []any, err error) {
	output := sync.OnceValue(func() map[string]any {
		value, _ := outputReader.Decode(&message.Message) // What is no object has no fields.
		fields, _ := value.(map[string]any)
		return fields
	})
	for _, name := range names {
		var value any
		var found bool
		if parameter := s.Parameters[name]; parameter != nil {
			value, _, err = parameter.Optional(message.Scope)
		} else if value, found = output()[name]; !found {
			err = fmt.Errorf("it is not given, and the output has no field %q", name)
		}
		if err == nil && value != nil {
			value, err = d.bindValue(value)
		}
		if err != nil {
			return nil, exchange.Fail(exchange.BadExpression, "parameters.%s: %s", name, err)
		}
		args = append(args, value)
	}
	return args, nil
}

// bindValue gives a list or an object as JSON.
func (d *dialect) bindValue(value any) (any, error) {
	text, err := expr.Text(value)
	if err != nil {
		return nil, err
	}
	switch value.(type) {
	case string, []any, map[string]any:
		return d.bind(plain, text)
	case bool:
		return d.bind(boolean, text)
	}
	return d.bind(integer, text)
}
