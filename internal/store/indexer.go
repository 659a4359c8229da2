package store

import (
	"context"
	"encoding/binary"
	"slices"
)

// Index gives filters to some of the exchanges that have none, and reports whether it had to leave some.
func (s *Store) Index(ctx context.Context) (behind bool, err error) {
	var replaced []int64
	var blocks []any
	// One snapshot, so that the blocks to replace cover exactly what was read.
	err = s.db.read(ctx, func(r reader) error {
		stale, err := staleBlocks(r)
		for budget := indexBatch; err == nil && len(stale) > 0 && budget > 0; stale = stale[1:] {
			builder := blockBuilder{Store: s, terms: map[term]bool{}}
			err = builder.read(r, stale[0].span, budget)
			replaced = append(replaced, stale[0].ids...)
			blocks = append(blocks, builder.values...)
			budget = budget - builder.total - 10
			behind = budget <= 0
		}
		return err
	})
	if err != nil || len(replaced) == 0 {
		return false, err
	}
	among, list := s.db.oneOf("id", replaced)
	return behind, s.db.write(ctx, func(w writer) error {
		if _, err := w.exec(`DELETE FROM search_blocks WHERE `+among, list); err != nil {
			return err
		}
		return w.insert(blocksTable, blocks)
	})
}

// stretch is neighbouring blocks that are rebuilt together.
type stretch struct {
	span
	ids   []int64
	dirty bool
}

// staleBlocks joins each block without a filter to those that it overlaps, and to neighbours that have room.
func staleBlocks(r reader) ([]stretch, error) {
	if err := scanOne(r, `SELECT id FROM search_blocks WHERE bloom IS NULL LIMIT 1`, nil, new(int64)); err != nil {
		return nil, unlessMissing(err)
	}
	var stretches []stretch
	var block span
	var id int64
	var isFull, dirty, open bool
	err := scanEach(r, `SELECT id, low, high, is_full, CASE WHEN bloom IS NULL THEN 1 ELSE 0 END FROM search_blocks ORDER BY low`, nil,
		[]any{&id, &block.low, &block.high, intoFlag(&isFull), intoFlag(&dirty)}, func() {
			if n := len(stretches); n == 0 || block.low > stretches[n-1].high && (isFull || !open) {
				stretches = append(stretches, stretch{span: block})
			}
			last := &stretches[len(stretches)-1]
			last.high = max(last.high, block.high)
			last.ids = append(last.ids, id)
			last.dirty = last.dirty || dirty
			open = !isFull
		})
	return slices.DeleteFunc(stretches, func(s stretch) bool { return !s.dirty }), err
}

// blockBuilder cuts exchanges, given in the order of their ids, into blocks.
type blockBuilder struct {
	*Store
	values       []any
	current      span
	terms        map[term]bool
	count, total int
}

// read leaves what lies past most exchanges in a block without a filter.
func (b *blockBuilder) read(r reader, within span, most int) error {
	source := termSource{Store: b.Store, reader: r, documents: map[int64][]term{}, names: map[string][]term{}}
	all, complete, err := source.exchanges(within, most)
	if err != nil {
		return err
	}
	for _, one := range all {
		if one.id <= complete {
			b.add(one.id, one.own, source.documents[one.document])
		}
	}
	b.finish(false)
	if complete < within.high {
		b.values = append(b.values, b.NewID().Number, complete+1, within.high, int64(0), nil)
	}
	return nil
}

func (b *blockBuilder) add(id int64, own, ofDocument []term) {
	if b.count == 0 {
		b.current.low = id
	}
	b.current.high = id
	b.count++
	b.total++
	for _, terms := range [][]term{own, ofDocument} {
		for _, t := range terms {
			b.terms[t] = true
		}
	}
	if len(b.terms) >= blockTerms || b.count >= blockExchanges {
		b.finish(true)
	}
}

func (b *blockBuilder) finish(isFull bool) {
	if b.count == 0 {
		return
	}
	bloom := make([]byte, cells*cellBytes)
	for t := range b.terms {
		bits, cell := t.bits(), bloom[t.cell()*cellBytes:]
		for i := 0; i < cellBytes; i += 8 {
			binary.LittleEndian.PutUint64(cell[i:], binary.LittleEndian.Uint64(cell[i:])|binary.LittleEndian.Uint64(bits[i:]))
		}
	}
	b.values = append(b.values, b.NewID().Number, b.current.low, b.current.high, flag(isFull), bloom)
	b.count = 0
	clear(b.terms)
}
