package store

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"bitween/internal/exchange"
)

// The search index cuts the ids into blocks of about a thousand exchanges and
// keeps a Bloom filter of what each block can be found by. A search reads a few
// bytes of every filter, then scans only the blocks that may match. Unlike a
// B-tree it costs a commit no random write: the commit only adds a block
// without a filter, which matches every search until Index has replaced it.

// span is a range of id numbers, both ends included.
type span struct{ low, high int64 }

const (
	// A term sets its bits within one cell, so a search reads one cell of each filter.
	cellBytes, cells, bitsPerTerm = 64, 64, 10
	// With these, about one block in 4,000 matches a search by chance.
	blockTerms, blockExchanges = 1500, 2000
	// indexBatch bounds the exchanges that one transaction reads.
	indexBatch = 20_000
)

var blocksTable = newTable("search_blocks", "id, low, high, is_full, bloom")

// term is the hash of one thing that an exchange can be found by.
type term uint64

func termOf(field, value string) term {
	var digest xxhash.Digest
	digest.Reset()
	_, _ = digest.WriteString(field)
	_, _ = digest.WriteString(storable(value))
	return term(digest.Sum64())
}

// anyValue is the field of all that one search box finds: ids and the values of properties.
const anyValue = "value"

func valueTerm(value string) term { return termOf(anyValue, value) }

func (t term) cell() int { return int(t % cells) }

// bits are what the term sets in its cell. Stored filters depend on this never changing.
func (t term) bits() (cell [cellBytes]byte) {
	state := uint64(t)
	for range bitsPerTerm {
		state = state*6364136223846793005 + 1442695040888963407
		bit := state >> 55
		cell[bit/8] |= 1 << (bit % 8)
	}
	return cell
}

func covers(cell []byte, bits *[cellBytes]byte) bool {
	for i := 0; i < cellBytes; i += 8 {
		if want := binary.LittleEndian.Uint64(bits[i:]); binary.LittleEndian.Uint64(cell[i:])&want != want {
			return false
		}
	}
	return true
}

// block is a row of search_blocks.
type block struct {
	id int64
	span
}

// unindexed gives the blocks that cover new or changed exchanges.
func (s *Store) unindexed(ids []int64) (blocks []block) {
	// Ids far apart, such as an old retry's among fresh ones, must not dirty all between them.
	gap := exchange.FirstNumberAt(time.UnixMilli(250))
	slices.Sort(ids)
	for start, i := 0, 0; i < len(ids); i++ {
		if i == len(ids)-1 || ids[i+1]-ids[i] > gap {
			blocks = append(blocks, block{s.NewID().Number, span{ids[start], ids[i]}})
			start = i + 1
		}
	}
	return blocks
}

func withoutFilters(blocks ...block) rows {
	var values []any
	for _, b := range blocks {
		values = append(values, b.id, b.low, b.high, int64(0), nil)
	}
	return rows{blocksTable, values}
}

// spansWith returns, newest first, the ids among which every exchange with all of the terms lies.
func spansWith(r reader, terms []term) ([]span, error) {
	const mostTerms = 6
	if len(terms) == 0 {
		return []span{{0, math.MaxInt64}}, nil
	}
	terms = terms[:min(len(terms), mostTerms)]
	var block span
	query, args, targets := `SELECT low, high`, []any{}, []any{&block.low, &block.high}
	found, wanted := make([][]byte, len(terms)), make([][cellBytes]byte, len(terms))
	for i, t := range terms {
		query += `, substr(bloom, ?, 64)`
		args = append(args, t.cell()*cellBytes+1)
		targets = append(targets, &found[i])
		wanted[i] = t.bits()
	}
	var spans []span
	extend := false // whether no block that cannot match lies between this one and the last
	err := scanEach(r, query+` FROM search_blocks ORDER BY low`, args, targets, func() {
		for i, cell := range found {
			if len(cell) > 0 && !covers(cell, &wanted[i]) {
				extend = false
				return
			}
		}
		if last := len(spans) - 1; extend || last >= 0 && block.low <= spans[last].high {
			spans[last].high = max(spans[last].high, block.high)
		} else {
			spans = append(spans, block)
		}
		extend = true
	})
	slices.Reverse(spans)
	return spans, err
}
