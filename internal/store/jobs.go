package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"bitween/internal/exchange"
)

// unsettled holds for a delivery that needs attention, or whose retry is scheduled.
const unsettled = `(EXISTS (SELECT 1 FROM attention WHERE id = x.id) OR EXISTS (SELECT 1 FROM work WHERE chain = x.chain AND attempt > 1 AND retry_of = x.id))`

// eligible narrows a search to what an action can be done to, with one attempt of each chain. It is empty for nothing.
func eligible(action exchange.Action, on shelf, f exchange.Filter) string {
	const needsAttention = "EXISTS (SELECT 1 FROM attention WHERE id = x.id)"
	switch retry := action == exchange.ActionRetry; {
	case on == pendingShelf && retry && f.Scheduled:
		return "TRUE"
	case on == pendingShelf:
		return ""
	case action == exchange.ActionReplay && on == deliveryShelf:
		return "x.status = 'succeeded'"
	case retry && on == deliveryShelf:
		return unsettled
	case retry && f.Status != "": // documents asked for by status, since most unrouted ones are no trouble
		return "x.status IN ('unrouted', 'invalid') AND NOT EXISTS (SELECT 1 FROM documents later WHERE later.retry_of = x.id)"
	case retry || action == exchange.ActionDismiss:
		return needsAttention
	}
	return ""
}

// CountJob notes exactly which exchanges a job will touch. It touches none until it is allowed to.
func (s *Store) CountJob(ctx context.Context, action exchange.Action, f exchange.Filter, description string) (exchange.ID, error) {
	id := s.NewID()
	// Each has the exchange that it follows from, which only a replay asks for.
	found := map[jobItem]int64{}
	err := s.db.read(ctx, func(r reader) error {
		return s.eachSelection(r, f, exchange.ID{}, func(q *selection) (bool, error) {
			condition, columns := eligible(action, q.shelf, f), "x.id, NULL"
			if condition == "" {
				return true, nil
			}
			q.where(condition)
			if action == exchange.ActionReplay {
				columns = "x.id, coalesce(x.parent, d.parent)"
			}
			var id, parent int64
			return true, scanEach(r, q.sql(columns), q.args, []any{&id, intoNumber(&parent)}, func() { found[jobItem{id, q.shelf == documentShelf}] = parent })
		})
	})
	var items []any
	for _, item := range slices.SortedFunc(maps.Keys(found), func(a, b jobItem) int { return cmp.Compare(a.exchange, b.exchange) }) {
		// Replaying a delivery runs the steps after it again by itself.
		if _, followsAnother := found[jobItem{exchange: found[item]}]; !followsAnother {
			items = append(items, id.Number, item.exchange, flag(item.isDocument))
		}
	}
	// In many transactions, so as not to hold up intake. The job exists only once it has them all.
	itemsTable := newTable("job_items", "job, exchange, is_document")
	for some := range slices.Chunk(items, 5000*len(itemsTable.columns)) {
		if err == nil {
			err = s.db.write(ctx, func(w writer) error { return w.insert(itemsTable, some) })
		}
	}
	if err == nil {
		_, err = s.execute(ctx, `INSERT INTO jobs (id, action, description, total) VALUES (?, ?, ?, ?)`, id.Number, string(action), text(description), len(items)/len(itemsTable.columns))
	}
	return id, err
}

const jobColumns = "id, action, description, total, allowed, done, cancelled"

func (s *Store) jobTargets(j *exchange.Job) []any {
	return []any{s.intoID(&j.ID), intoText(&j.Action), intoText(&j.Description), &j.Total, &j.Allowed, &j.Done, intoFlag(&j.Cancelled)}
}

// ListJobs returns a page of jobs, newest first, without their results.
func (s *Store) ListJobs(ctx context.Context, page exchange.Page) (jobs []exchange.Job, err error) {
	err = s.db.read(ctx, func(r reader) error {
		var job exchange.Job
		return scanEach(r, `SELECT `+jobColumns+` FROM jobs WHERE id < ? ORDER BY id DESC LIMIT ?`,
			pageArgs(page), s.jobTargets(&job), func() { jobs = append(jobs, job) })
	})
	return jobs, err
}

// GetJob returns a job with the statuses of the exchanges that it has made.
func (s *Store) GetJob(ctx context.Context, id exchange.ID) (job exchange.Job, err error) {
	job.Results = map[exchange.Status]int64{}
	err = s.db.read(ctx, func(r reader) error {
		var status exchange.Status
		var count int64
		return errors.Join(
			scanOne(r, `SELECT `+jobColumns+` FROM jobs WHERE id = ?`, []any{s.numberOf(id)}, s.jobTargets(&job)...),
			scanEach(r, `SELECT coalesce(x.status, d.status, 'pending'), count(*) FROM job_items i LEFT JOIN deliveries x ON x.id = i.result LEFT JOIN documents d ON d.id = i.result
				WHERE i.job = ? AND i.result IS NOT NULL AND (x.id IS NOT NULL OR d.id IS NOT NULL OR EXISTS (SELECT 1 FROM work WHERE id = i.result)) GROUP BY 1`,
				[]any{s.numberOf(id)}, []any{intoText(&status), &count}, func() { job.Results[status] = count }))
	})
	return job, err
}

// AllowJob lets a job touch so many more of its exchanges.
func (s *Store) AllowJob(ctx context.Context, id exchange.ID, more int64) error {
	return s.changeJob(ctx, id, `allowed = CASE WHEN total - allowed < ? THEN total ELSE allowed + ? END`, more, more)
}

// CancelJob stops a job for good. What it has already started goes on.
func (s *Store) CancelJob(ctx context.Context, id exchange.ID) error {
	return s.changeJob(ctx, id, `cancelled = CASE WHEN done < total THEN 1 ELSE 0 END`)
}

func (s *Store) changeJob(ctx context.Context, id exchange.ID, change string, args ...any) error {
	changed, err := s.execute(ctx, `UPDATE jobs SET `+change+` WHERE id = ? AND cancelled = 0`, append(args, s.numberOf(id))...)
	if err == nil && changed == 0 {
		return wrongState("there is no such job, or it was cancelled")
	}
	return err
}

// AdvanceJob does the next few items of a job that is allowed more, in one
// transaction with its progress, and reports whether there was such a job. A
// document is given to again, which returns nil if it cannot be routed.
func (s *Store) AdvanceJob(ctx context.Context, again func(*exchange.Document) *exchange.Arrival) (bool, error) {
	const step = 500
	// Whichever has done least, so that a trial does not wait for a long job.
	ids, err := readColumn[int64](ctx, s, `SELECT id FROM jobs WHERE done < allowed AND cancelled = 0 ORDER BY done LIMIT 1`)
	if err != nil || len(ids) == 0 {
		return false, err
	}
	return true, s.add(ctx, func(w writer, added *additions) error {
		var job exchange.Job
		var reached int64
		err := scanOne(w, `SELECT `+jobColumns+`, reached FROM jobs WHERE id = ?`+s.db.locking("FOR UPDATE"), []any{ids[0]}, append(s.jobTargets(&job), &reached)...)
		if err != nil || job.Cancelled || job.Done >= job.Allowed {
			return err
		}
		var items []jobItem
		var item jobItem
		err = scanEach(w, `SELECT exchange, is_document FROM job_items WHERE job = ? AND exchange > ? ORDER BY exchange LIMIT ?`,
			[]any{ids[0], reached, min(step, job.Allowed-job.Done)}, []any{&item.exchange, intoFlag(&item.isDocument)}, func() { items = append(items, item) })
		if err != nil || len(items) == 0 { // retention has taken them
			_, failed := w.exec(`UPDATE jobs SET cancelled = 1 WHERE id = ?`, ids[0])
			return cmp.Or(err, failed)
		}
		results, err := s.doItems(w, added, job.Action, items, again)
		var made []any
		for _, item := range items {
			if result := results[item.exchange]; !result.IsZero() {
				made = append(made, ids[0], item.exchange, flag(item.isDocument), result.Number)
			}
		}
		if err == nil {
			err = w.insert(jobResultsTable, made)
		}
		if err != nil {
			return err
		}
		_, err = w.exec(`UPDATE jobs SET done = done + ?, reached = ? WHERE id = ?`, len(items), item.exchange, ids[0])
		return err
	})
}
