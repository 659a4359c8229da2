package store

import (
	"context"
	"encoding/binary"
	"slices"
	"unique"
)

// Index gives filters to some of the exchanges that have none, and reports whether it had to leave some.
func (s *Store) Index(ctx context.Context) (behind bool, err error) {
	var replaced []int64
	var blocks []any
	s.toIndex.begin()
	// One snapshot, so that the blocks to replace cover exactly what was read.
	err = s.db.read(ctx, func(r reader) error {
		stale, err := staleBlocks(r)
		for budget := indexBatch; err == nil && len(stale) > 0 && budget > 0; stale = stale[1:] {
			builder := blockBuilder{Store: s, terms: map[term]bool{}, names: map[unique.Handle[names]]bool{}}
			err = builder.rebuild(r, stale[0], budget)
			for _, old := range stale[0].blocks {
				replaced = append(replaced, old.id)
			}
			blocks = append(blocks, builder.values...)
			budget = budget - builder.read - 10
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
	blocks []block
	dirty  bool
}

// staleBlocks joins each block without a filter to those that it overlaps, and to neighbours that have room.
func staleBlocks(r reader) ([]stretch, error) {
	if err := scanOne(r, `SELECT id FROM search_blocks WHERE bloom IS NULL LIMIT 1`, nil, new(int64)); err != nil {
		return nil, unlessMissing(err)
	}
	var stretches []stretch
	var b block
	var isFull, dirty, open bool
	err := scanEach(r, `SELECT id, low, high, is_full, CASE WHEN bloom IS NULL THEN 1 ELSE 0 END FROM search_blocks ORDER BY low`, nil,
		[]any{&b.id, &b.low, &b.high, intoFlag(&isFull), intoFlag(&dirty)}, func() {
			if n := len(stretches); n == 0 || b.low > stretches[n-1].high && (isFull || !open) {
				stretches = append(stretches, stretch{span: b.span})
			}
			last := &stretches[len(stretches)-1]
			last.high = max(last.high, b.high)
			last.blocks = append(last.blocks, b)
			last.dirty = last.dirty || dirty
			open = !isFull
		})
	return slices.DeleteFunc(stretches, func(s stretch) bool { return !s.dirty }), err
}

// blockBuilder cuts exchanges, given in the order of their ids, into blocks.
type blockBuilder struct {
	*Store
	values []any
	// read counts the exchanges that had to be read from the store.
	read int

	current span
	terms   map[term]bool
	names   map[unique.Handle[names]]bool
	count   int
}

// rebuild reads at most so many exchanges of each table, and leaves what lies past them in a block without a filter.
func (b *blockBuilder) rebuild(r reader, stale stretch, most int) error {
	found, unknown := b.toIndex.take(stale)
	remembered := len(found.exchanges)
	complete, err := found.read(r, unknown, most)
	if err != nil {
		return err
	}
	b.read = len(found.exchanges) - remembered
	if complete < unknown.high {
		found.exchanges = slices.DeleteFunc(found.exchanges, func(one findable) bool { return one.id > complete })
		b.values = withoutFilters(block{b.NewID().Number, span{complete + 1, stale.high}}).values
	}
	found.sort()
	ofDocuments, err := b.termsByDocument(r, found)
	for _, one := range found.exchanges {
		b.add(one, ofDocuments[one.document])
	}
	b.finish(false)
	return err
}

func (b *blockBuilder) add(one findable, ofDocument []term) {
	if b.count == 0 {
		b.current.low = one.id
	}
	b.current.high = one.id
	b.count++
	if !b.names[one.names] {
		b.names[one.names] = true
		ofDocument = slices.Concat(ofDocument, one.names.Value().terms())
	}
	for _, t := range ofDocument {
		b.terms[t] = true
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
	clear(b.names)
}
