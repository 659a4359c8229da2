package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"bitween/internal/api"
	"bitween/test/rig"
)

// contender is a program in a race.
type contender struct {
	name string
	// rival is the contender that its ratios are to, besides the first.
	rival string
	// prepare does what is not timed, and returns what starts the program.
	prepare func(b *bench, j job) (start func() *running)
	// vary changes the job for this contender alone.
	vary func(*job)
}

// running is a contender that has been started.
type running struct {
	*rig.Process
	// hub is nil for the other programs.
	hub *rig.Hub
	// diskBytes is asked after it has ended. It may be nil.
	diskBytes func() int64
}

// door is where and as whom a client posts.
func (r *running) door(j job, client int) (url, authorization string) {
	if r.hub == nil {
		return "http://" + j.Listen + "/", "Bearer none"
	}
	return r.hub.URL + api.PartnerPrefix + "/gateways/orders-in", "Bearer " + strings.TrimSpace(r.hub.CLI("partner", "add-key", fmt.Sprint("client", client)))
}

var bare = contender{name: "Bare", prepare: func(b *bench, j job) func() *running {
	self, err := os.Executable()
	rig.Check(b, err)
	encoded, _ := json.Marshal(j)
	return func() *running { return &running{Process: rig.Spawn(b, "", nil, self, "bare", string(encoded))} }
}}

func bitween(store string) contender {
	return contender{name: "Bitween, " + store, rival: "Bento, " + store, prepare: func(b *bench, j job) func() *running {
		hub := b.newHub(store, j.config())
		return func() *running {
			return &running{hub.Start().Process, hub, func() int64 { return diskBytes(b, hub.Dir, hub.Database) }}
		}
	}}
}

func bento(store string, settings bentoSettings) contender {
	return contender{name: "Bento, " + store, prepare: func(b *bench, j job) func() *running {
		dir, database, driver, dsn := rig.TempDir(b), "", "sqlite", "file:bento.db?_pragma=journal_mode(wal)&_pragma=synchronous(full)"
		if store == postgres {
			database = rig.NewDatabase(b, b.postgres)
			driver, dsn = "postgres", database
		}
		config := render("bento.yaml.tmpl", struct {
			job
			bentoSettings
			Driver, DSN string
		}{j, settings, driver, dsn})
		rig.Check(b, os.WriteFile(filepath.Join(dir, "bento.yaml"), []byte(config), 0o600))
		return func() *running {
			return &running{Process: rig.Spawn(b, dir, nil, b.bento, "-c", "bento.yaml"), diskBytes: func() int64 { return diskBytes(b, dir, database) }}
		}
	}}
}

// everyone is the usual field. Bento runs with the first of its settings for each store, or with -tune with all.
func (b *bench) everyone(onSQLite, onPostgres []bentoSettings) []contender {
	field := []contender{bare}
	for i, candidates := range [][]bentoSettings{onSQLite, onPostgres} {
		for n, settings := range candidates {
			c := bento(stores[i], settings)
			if b.tune {
				c.name += fmt.Sprintf(" %v", settings)
			}
			if b.bento != "" && (n == 0 || b.tune) {
				field = append(field, c)
			}
		}
		field = append(field, bitween(stores[i]))
	}
	return field
}

func diskBytes(b *bench, dir, database string) (size int64) {
	if database == "" {
		files, _ := filepath.Glob(filepath.Join(dir, "*.db*"))
		for _, name := range files {
			info, err := os.Stat(name)
			rig.Check(b, err)
			size += info.Size()
		}
		return size
	}
	connection, err := pgx.Connect(b.Context(), database)
	rig.Check(b, err)
	defer connection.Close(b.Context())
	rig.Check(b, connection.QueryRow(b.Context(), `SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables`).Scan(&size))
	return size
}
