package kafka

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// sharedBatchBytes is just under what a broker takes by default.
	sharedBatchBytes = 1_000_000
	// maxRecordBytes is well under the request size at which a broker hangs up instead of answering.
	maxRecordBytes = 64 << 20
)

var codecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(), "lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

// producer lends out a client, made when first needed and replaced when stale.
// Purging a topic from it instead would restart sequence numbers under the same
// producer id, and a broker may drop such records as repeats.
type producer struct {
	connection *connection
	options    []kgo.Opt

	mu      sync.Mutex
	current *loan
}

type loan struct {
	client    *kgo.Client
	end       context.CancelFunc
	borrowers sync.WaitGroup
}

// newProducer keeps the library's idempotence, and its partitioner, which hashes keys as Java's does.
func (c *connection) newProducer(batchBytes int32) *producer {
	return &producer{connection: c, options: []kgo.Opt{
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerLinger(0), kgo.ProducerBatchMaxBytes(batchBytes),
		kgo.ProducerBatchCompression(codecs[c.settings.Compression]),
		// Retries are the subscription's to decide, and carry the same id.
		kgo.AllowIdempotentProduceCancellation(), kgo.UnknownTopicRetries(0),
	}}
}

func (p *producer) borrow() (*loan, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == nil {
		life, end := context.WithCancel(p.connection.alive)
		client, err := p.connection.newClient(life, p.options...)
		if err != nil {
			end()
			return nil, err
		}
		context.AfterFunc(life, client.Close)
		p.current = &loan{client: client, end: end}
	}
	p.current.borrowers.Add(1)
	return p.current, nil
}

// retire closes a client once the sends that use it have ended.
func (p *producer) retire(old *loan) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.current == old {
		p.current = nil
		go func() {
			old.borrowers.Wait()
			old.end()
		}()
	}
}

// produce gives each entry its outcome, or the reason for which ctx ended first.
func (p *producer) produce(ctx context.Context, entries []*entry) {
	lent, err := p.borrow()
	for _, e := range entries {
		e.err, e.answered = err, false
	}
	if err != nil {
		return
	}
	defer lent.borrowers.Done()
	type answer struct {
		*entry
		failure error
	}
	// The library gets copies, which it may go on writing to after ctx has ended.
	records, answers := make([]kgo.Record, len(entries)), make(chan answer, len(entries))
	for i, e := range entries {
		records[i], e.sent = e.record, &records[i]
		lent.client.Produce(ctx, e.sent, func(_ *kgo.Record, err error) { answers <- answer{e, err} })
	}
	for range entries {
		var a answer
		select {
		case a = <-answers:
		default: // an answer that is there counts, however late it is
			select {
			case a = <-answers:
			case <-ctx.Done():
				p.retire(lent) // what is left in it would fail the records that queue behind
				abandon(entries, context.Cause(ctx))
				return
			}
		}
		if a.err, a.answered = a.failure, true; isStale(a.err) {
			p.retire(lent)
		}
	}
}

// isStale is an error that a new client may not have: a client never takes up a
// topic's successor, never asks again for a producer id that it was denied, and
// fails all of a partition's records when the first runs out of time.
func isStale(err error) bool {
	return err != nil && isAny(err, kerr.UnknownTopicID, kerr.ClusterAuthorizationFailed, context.Canceled, context.DeadlineExceeded)
}

// deliver gives what a stale client failed one more try, with the client that replaced it.
func (p *producer) deliver(ctx context.Context, entries []*entry) {
	p.produce(ctx, entries)
	if stale := failedBy(isStale, entries); len(stale) > 0 && ctx.Err() == nil {
		p.produce(ctx, stale)
	}
}

func abandon(entries []*entry, reason error) {
	for _, e := range entries {
		if !e.answered {
			e.err = reason
		}
	}
}
