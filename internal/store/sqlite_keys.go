package store

import (
	"bytes"
	"context"
	"encoding/hex"
	"log/slog"
	"slices"
	"sync"
	"unique"

	"bitween/internal/backoff"
	"bitween/internal/batch"
	"bitween/internal/exchange"
)

// keyJournal keeps random keys out of the commit's way. Put straight into a
// B-tree, each key would dirty a page of its own. So a commit only appends its
// keys to dedupe_journal, which this process mirrors in memory, and they are
// folded into dedupe_keys later, sorted and many to a page. A key is looked up
// in the mirror first, then in dedupe_keys.
type keyJournal struct {
	db *sqliteDB

	// These belong to whoever has the writer's turn. mirror is nil when it has to be read from disk.
	mirror  map[exchange.KeyHash]keyRow
	changed bool

	folding sync.Mutex
	full    chan struct{}
	stop    func()
}

const (
	// foldAt costs about 10 MiB of memory, and a tenth of a second to read at start.
	foldAt = 100_000
	// foldBatch is larger than an intake batch, so folding keeps up when they take turns.
	foldBatch = 2000
)

var (
	journalTable = newTable("dedupe_journal", keyColumns)
	keysTable    = table{name: "dedupe_keys", columns: journalTable.columns, onConflict: replaceKey}
)

func startKeyJournal(db *sqliteDB) *keyJournal {
	j := &keyJournal{db: db, full: make(chan struct{}, 1)}
	j.stop = inBackground(func(ctx context.Context) {
		for failures := 0; ; {
			select {
			case <-ctx.Done():
				return
			case <-j.full:
			}
			if err := j.fold(ctx); err != nil && ctx.Err() == nil {
				failures++
				slog.Warn("cannot fold the newest dedupe keys", "error", err)
				backoff.Store.Wait(ctx, failures)
			}
			// Commits made during the fold saw a mirror that was still full.
			select {
			case <-j.full:
			default:
			}
		}
	})
	return j
}

func (j *keyJournal) load(r reader) error {
	if j.mirror != nil {
		return nil
	}
	mirror := map[exchange.KeyHash]keyRow{}
	var hash exchange.KeyHash
	var row keyRow
	err := scanEach(r, `SELECT `+keyColumns+` FROM dedupe_journal ORDER BY position`, nil, keyTargets(&hash, &row), func() {
		row.realm = unique.Make(row.realm).Value()
		mirror[hash] = row
	})
	if err == nil {
		j.mirror = mirror
	}
	return err
}

// transactionEnded drops the mirror if it may differ from the disk.
func (j *keyJournal) transactionEnded(err error) {
	if err != nil && j.changed {
		j.mirror = nil
	}
	j.changed = false
}

func (w *sqliteWriter) claimKeys(claims []keyClaim) (map[exchange.KeyHash]keyRow, error) {
	j := w.keys
	if err := j.load(w); err != nil {
		return nil, err
	}
	folded, err := j.findFolded(w, claims)
	if err != nil {
		return nil, err
	}
	taken := map[exchange.KeyHash]keyRow{}
	values := make([]any, 0, len(claims)*len(journalTable.columns))
	for i, claim := range claims {
		holder, held := j.mirror[claim.hash]
		if !held {
			holder, held = folded[claim.hash]
		}
		if held && holder.document >= claim.horizon {
			taken[claim.hash] = holder
			continue
		}
		j.mirror[claim.hash], j.changed = claim.keyRow, true
		values = appendKey(values, &claims[i].hash, claim.keyRow)
	}
	if len(j.mirror) >= foldAt {
		batch.Signal(j.full)
	}
	return taken, w.insert(journalTable, values)
}

func (j *keyJournal) findFolded(r reader, claims []keyClaim) (map[exchange.KeyHash]keyRow, error) {
	list := make([]byte, 0, 35*len(claims))
	for _, claim := range claims {
		if _, mirrored := j.mirror[claim.hash]; !mirrored && claim.horizon != exchange.NoHolder {
			list = append(hex.AppendEncode(append(list, `,"`...), claim.hash[:]), '"')
		}
	}
	if len(list) == 0 {
		return nil, nil
	}
	list[0] = '['
	found := map[exchange.KeyHash]keyRow{}
	var hash exchange.KeyHash
	var row keyRow
	return found, scanEach(r, `SELECT `+keyColumns+` FROM json_each(?) CROSS JOIN dedupe_keys ON hash = unhex(value)`,
		[]any{string(append(list, ']'))}, keyTargets(&hash, &row), func() { found[hash] = row })
}

// fold moves the journal into dedupe_keys, in many short transactions. A key
// leaves the journal only after it is in dedupe_keys, so a crash loses none.
func (j *keyJournal) fold(ctx context.Context) error {
	j.folding.Lock()
	defer j.folding.Unlock()

	var keys []keyClaim
	var first, last int64
	err := j.db.write(ctx, func(w writer) error {
		if err := j.load(w); err != nil {
			return err
		}
		keys = make([]keyClaim, 0, len(j.mirror))
		for hash, row := range j.mirror {
			keys = append(keys, keyClaim{hash: hash, keyRow: row})
		}
		return scanOne(w, `SELECT (SELECT min(position) FROM dedupe_journal), (SELECT max(position) FROM dedupe_journal)`, nil, intoNumber(&first), intoNumber(&last))
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	slices.SortFunc(keys, func(a, b keyClaim) int { return bytes.Compare(a.hash[:], b.hash[:]) })
	for some := range slices.Chunk(keys, foldBatch) {
		if err := j.db.write(ctx, func(w writer) error { return j.move(w, some) }); err != nil {
			return err
		}
	}
	// Oldest first, so what remains of the journal is never older than dedupe_keys.
	for end := first - 1; end < last; {
		end = min(end+10*foldBatch, last)
		err := j.db.write(ctx, func(w writer) error {
			_, err := w.exec(`DELETE FROM dedupe_journal WHERE position <= ?`, end)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (j *keyJournal) move(w writer, keys []keyClaim) error {
	values := make([]any, 0, len(keys)*len(keysTable.columns))
	for i, key := range keys {
		values = appendKey(values, &keys[i].hash, key.keyRow)
		if j.mirror[key.hash] == key.keyRow {
			delete(j.mirror, key.hash)
			j.changed = true
		}
	}
	return w.insert(keysTable, values)
}
