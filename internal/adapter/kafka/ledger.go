package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"bitween/internal/adapter"
	"bitween/internal/batch"
)

// ledger knows which offsets may be committed: those of partitions that are
// ours now, up to the first record that is not yet stored.
type ledger struct {
	mu     sync.Mutex
	claims map[int32]*claim
	// advanced has a token once there may be something to commit.
	advanced chan struct{}
}

// claim is one spell of owning a partition. A receipt from an earlier spell
// moves only its own claim, which is no longer in the ledger.
type claim struct {
	// Each is the offset after a record, or nowhere.
	read, stored, committed kgo.EpochOffset
	unstored                int
}

type receipt struct {
	claim *claim
	next  kgo.EpochOffset
}

var nowhere = kgo.EpochOffset{Epoch: -1, Offset: -1}

func newLedger() *ledger {
	return &ledger{claims: map[int32]*claim{}, advanced: make(chan struct{}, 1)}
}

// open begins a claim at an offset, which is committed at once unless the group has it already.
func (l *ledger) open(partition int32, offset int64, groupHasIt bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := kgo.EpochOffset{Epoch: -1, Offset: offset}
	opened := &claim{read: at, stored: at, committed: nowhere}
	if l.claims[partition] = opened; groupHasIt {
		opened.committed = at
	}
	batch.Signal(l.advanced)
}

func (l *ledger) drop(partitions []int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, partition := range partitions {
		delete(l.claims, partition)
	}
}

// enter returns a receipt for each record, and the offset at which they should have begun.
// A transaction's marker is never stored, and is passed as soon as all before it is.
func (l *ledger) enter(partition int32, records []*kgo.Record) (receipts []receipt, expected int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.claims[partition]
	if c == nil {
		c = &claim{read: nowhere} // not ours, so nothing is committed for it
	}
	receipts, expected = make([]receipt, len(records)), c.read.Offset
	for i, record := range records {
		c.read = kgo.EpochOffset{Epoch: record.LeaderEpoch, Offset: record.Offset + 1}
		if receipts[i] = (receipt{c, c.read}); !record.Attrs.IsControl() {
			c.unstored++
		} else if c.unstored == 0 {
			c.stored = c.read
			batch.Signal(l.advanced)
		}
	}
	return receipts, expected
}

// settle takes the receipts of stored records, oldest first.
func (l *ledger) settle(receipts []adapter.Receipt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, one := range receipts {
		r := one.(*receipt)
		r.claim.stored = r.next
		if r.claim.unstored--; r.claim.unstored == 0 {
			r.claim.stored = r.claim.read
		}
	}
	batch.Signal(l.advanced)
}

// due returns the offsets to commit, and what to call once they are.
func (l *ledger) due() (offsets map[int32]kgo.EpochOffset, done func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	offsets, claims := map[int32]kgo.EpochOffset{}, map[int32]*claim{}
	for partition, c := range l.claims {
		if c.stored != c.committed {
			offsets[partition], claims[partition] = c.stored, c
		}
	}
	return offsets, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for partition, c := range claims {
			c.committed = offsets[partition]
		}
	}
}
