package store

import (
	"context"
	"sync"
	"time"
)

// checkpointDelay lets the pages that every commit changes be copied once for many commits.
const checkpointDelay = 100 * time.Millisecond

// checkpoint copies the log into the database beside the writer. SQLite still
// does so in the commit that takes the log past its limit, which lets a busy
// log start over, but finds little left to copy.
//
// It needs SQLite 3.51.3 or later: before, a checkpoint beside a commit could damage the file.
func (db *sqliteDB) checkpoint(ctx context.Context) {
	for {
		select {
		case <-db.committed:
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(checkpointDelay):
			_, _ = db.writes.Exec(`PRAGMA wal_checkpoint(PASSIVE)`) // what it fails to copy stays in the log
		case <-ctx.Done():
			return
		}
	}
}

// inBackground runs a function until stop, which waits for it.
func inBackground(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() { cancel(); running.Wait() }
}
