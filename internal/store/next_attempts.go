package store

import (
	"time"

	"bitween/internal/exchange"
)

// retryAfter makes due the attempts that follow the last ones of locked chains, and returns them
// by chain. It leaves out a chain whose next attempt another node has finished meanwhile.
func (s *Store) retryAfter(w writer, added *additions, lasts []exchange.Attempt, input *exchange.File) (map[exchange.ID]*exchange.Work, error) {
	retries := map[exchange.ID]*exchange.Work{}
	for _, last := range lasts {
		retry := &exchange.Work{Attempt: last.Retry(s.NewID()), Due: time.Now()}
		if input != nil {
			retry.Input = retry.ID
		}
		retries[last.Chain] = retry
	}
	documents := numbersOf(lasts, func(a exchange.Attempt) exchange.ID { return a.Document })
	if err := s.fillSentDigests(w, documents, retries); err != nil {
		return nil, err
	}
	scheduled, anyRunning, err := s.lockScheduled(w, lasts)
	if err != nil {
		return nil, err
	}
	if anyRunning && input != nil {
		return nil, wrongState("a retry is under way; wait for it, or pause the subscription")
	}
	finished, err := s.lastFinished(w, documents)
	if err != nil {
		return nil, err
	}
	keys, err := s.unflag(w, lasts)
	if err != nil {
		return nil, err
	}
	for _, last := range lasts {
		retry := retries[last.Chain]
		switch id, isScheduled := scheduled[last.Chain]; {
		case retry == nil: // the chain is among lasts twice, and was left out
		case isScheduled:
			retry.ID = id
			if err := advanceScheduled(w, added, retry, input); err != nil {
				return nil, err
			}
		case finished[last.Chain] >= retry.Number:
			delete(retries, last.Chain)
		default:
			retry.OrderKey = keys[last.ID] // it keeps its place in its key's order, unless it was dismissed
			added.addWork(retry, input)
		}
	}
	return retries, nil
}

// fillSentDigests tells each retry what its chain last sent.
func (s *Store) fillSentDigests(w writer, documents []int64, retries map[exchange.ID]*exchange.Work) error {
	among, list := s.db.oneOf("document", documents)
	var chain exchange.ID
	var body []byte
	return scanEach(w, `SELECT x.chain, CASE WHEN coalesce(x.output, i.body) IS NULL THEN d.size ELSE 0 END, coalesce(x.output, i.body, d.body)
		FROM deliveries x JOIN documents d ON d.id = x.document LEFT JOIN inputs i ON i.id = x.input
		WHERE x.`+among+` AND x.attempt = (SELECT max(attempt) FROM deliveries
			WHERE document = x.document AND chain = x.chain AND (output IS NOT NULL OR passed_through = 1))`,
		[]any{list}, append([]any{s.intoID(&chain)}, bodyTargets(&body)...), func() {
			if retry := retries[chain]; retry != nil {
				retry.SentDigest = exchange.DigestOf(body)
			}
		})
}

// lockScheduled returns, by chain, the retries that are owed already.
func (s *Store) lockScheduled(w writer, lasts []exchange.Attempt) (scheduled map[exchange.ID]exchange.ID, anyRunning bool, err error) {
	scheduled = map[exchange.ID]exchange.ID{}
	among, list := s.db.oneOf("chain", numbersOf(lasts, func(a exchange.Attempt) exchange.ID { return a.Chain }))
	var chain, id exchange.ID
	var running bool
	err = scanEach(w, `SELECT chain, id, owner FROM work WHERE `+among+` AND attempt > 1 ORDER BY chain`+s.db.locking("FOR UPDATE"),
		[]any{list}, []any{s.intoID(&chain), s.intoID(&id), intoFlag(&running)}, func() {
			scheduled[chain] = id
			anyRunning = anyRunning || running
		})
	return scheduled, anyRunning, err
}

// lastFinished returns, by chain, the number of its last attempt in history.
func (s *Store) lastFinished(w writer, documents []int64) (map[exchange.ID]int, error) {
	numbers := map[exchange.ID]int{}
	among, list := s.db.oneOf("document", documents)
	var chain exchange.ID
	var number int
	err := scanEach(w, `SELECT chain, max(attempt) FROM deliveries WHERE `+among+` GROUP BY chain`, []any{list}, []any{s.intoID(&chain), &number}, func() { numbers[chain] = number })
	return numbers, err
}

// unflag takes attempts off the list of what needs attention, and returns their order keys by id.
func (s *Store) unflag(w writer, attempts []exchange.Attempt) (map[exchange.ID]exchange.Digest, error) {
	keys := map[exchange.ID]exchange.Digest{}
	among, list := s.db.oneOf("id", numbersOf(attempts, func(a exchange.Attempt) exchange.ID { return a.ID }))
	var id exchange.ID
	var key exchange.Digest
	err := scanEach(w, `DELETE FROM attention WHERE `+among+` RETURNING id, order_key`, []any{list}, []any{s.intoID(&id), intoNumber(&key)}, func() { keys[id] = key })
	return keys, err
}

func advanceScheduled(w writer, added *additions, retry *exchange.Work, input *exchange.File) error {
	var edited any
	if input != nil {
		added.addInput(&retry.Attempt, input)
		edited = retry.Input.Number
	}
	return w.queue(`UPDATE work SET due_at = ?, sent_digest = ?, input = coalesce(?, input) WHERE id = ?`, retry.Due.UnixMilli(), number(int64(retry.SentDigest)), edited, retry.ID.Number)
}
