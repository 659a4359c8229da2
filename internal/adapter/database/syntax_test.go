package database

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"bitween/internal/adapter"
	"bitween/internal/spec"
)

func TestOnlyNamesOutsideQuotesAreParameters(t *testing.T) {
	for d, inert := range map[*dialect][]string{
		postgres: {`':a'`, `'it''s :a'`, `'\'`, `E'\' :a'`, `":a"`, "-- :a\n", `/* :a */`, `$$ :a $$`, `$x$ $$ :a $x$`, `n::int`, `list[1:n]`, `doc ? 'k'`},
		mysql:    {`':a'`, `'\' :a'`, `":a"`, "`:a`", "-- :a\n", "# :a\n", `/* :a */`, `@n := 1`, `1--1`},
	} {
		rapid.Check(t, func(t *rapid.T) {
			var written, want, names []string
			for _, piece := range rapid.SliceOf(rapid.SampledFrom(append([]string{":id", ":größe"}, inert...))).Draw(t, "pieces") {
				if written = append(written, piece); piece[0] == ':' {
					names = append(names, piece[1:])
					piece = d.placeholder(len(names))
				}
				want = append(want, piece)
			}
			parsed := d.parse(strings.Join(written, " "))
			require.Equal(t, names, parsed.names)
			require.Equal(t, strings.Join(want, " "), d.text(parsed, 1))
		})
	}
}

func TestTokensJoinUpToAnyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a$':\"\\`-/*#;( \né"))).Draw(t, "text")
		for _, d := range []*dialect{postgres, mysql} {
			require.Equal(t, text, strings.Join(slices.Collect(d.tokens(text)), ""))
		}
	})
}

func TestWhichStatementsGiveRows(t *testing.T) {
	for text, want := range map[string]bool{
		"select 1 for update": true, "CALL p(:a)": true, "insert into t values (1) returning id": true, "WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d": true,
		"INSERT INTO t SELECT 'returning'": false, "WITH s AS (SELECT 1) UPDATE t SET a = 1": false,
	} {
		require.Equal(t, want, postgres.parse(text).givesRows(), text)
	}
}

func TestMistakesAreFoundOffline(t *testing.T) {
	for want, poll := range map[string]adapter.Poll{
		"takes no parameters": {Query: "SELECT * FROM t WHERE id > :cursor"},
		"leave out its limit": {Query: "SELECT * FROM t limit 100"},
		"one statement":       {Query: "SELECT 1; SELECT 2"},
		"say which row":       {Query: "SELECT 1", MarkDone: "UPDATE t SET sent = true"},
		"were not read":       {Query: "SELECT 1", MarkDone: "DELETE FROM t WHERE id <= :id"},
		"SKIP LOCKED":         {Query: "SELECT * FROM t FOR UPDATE SKIP LOCKED", Cursor: "id"},
		"as :name":            {Query: "SELECT 1", MarkDone: "DELETE FROM t WHERE id = $1"},
	} {
		require.ErrorContains(t, Postgres.NewSettings().(adapter.Polled).CheckPoll(&poll), want)
	}
	require.ErrorContains(t, spec.Decode(map[string]any{"statement": `DELETE FROM t WHERE id = \(.id)`}, new(Statement)), "does not interpolate")
	require.ErrorContains(t, spec.Decode(map[string]any{"statement": `SELECT ':id'`, "parameters": map[string]any{"id": ".id"}}, new(Statement)), "has no :id")
	for _, url := range []string{"user:s3cret@tcp(host)/db", "mysql://user:12/s3cret@host/db", "mysql://user:s3cret@host/db?multiStatements=true"} {
		problems := spec.Decode(map[string]any{"url": url}, MySQL.NewSettings())
		require.NotEmpty(t, problems)
		require.NotContains(t, problems.Error(), "s3cret")
	}
}
