package store

import (
	"sort"
	"sync"
)

// indexMemory keeps what this run's commits added, by the block that each
// gave the index, so that Index need not read it back. What it lacks is read.
type indexMemory struct {
	mu sync.Mutex
	// byBlock is nil unless this run is the one that indexes.
	byBlock map[int64]findables
	bytes   int
}

// mostRemembered is the bytes of some 400,000 plain exchanges: several times what comes between two passes of Index.
const mostRemembered = 24 << 20

// bytes is about what one block's findables take to keep.
func (f *findables) bytes() int {
	const ofBlock, ofExchange, ofDocument, ofTerm = 100, 24, 32, 8
	sum := ofBlock + ofExchange*len(f.exchanges)
	for _, d := range f.documents {
		sum += ofDocument + ofTerm*cap(d.terms)
	}
	return sum
}

// keep takes sorted exchanges, before their commit. If that fails, no pass ever meets its blocks.
func (m *indexMemory) keep(blocks []block, added *findables) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byBlock == nil {
		return
	}
	rest := added.exchanges
	for _, b := range blocks {
		count := sort.Search(len(rest), func(i int) bool { return rest[i].id > b.high })
		some := findables{exchanges: rest[:count]}
		if rest = rest[count:]; len(rest) == 0 {
			some.documents = added.documents // which are new, and so among the last
		}
		m.byBlock[b.id] = some
		m.bytes += some.bytes()
	}
	if m.bytes > mostRemembered {
		m.byBlock, m.bytes = nil, 0
	}
}

// take gives up what it has of a stretch. That is all of its exchanges past the span that must be read.
func (m *indexMemory) take(stale stretch) (remembered *findables, unknown span) {
	m.mu.Lock()
	defer m.mu.Unlock()
	unknown = span{stale.low, 0}
	var known []findables
	var exchanges, documents int
	for _, b := range stale.blocks {
		if added, isKnown := m.byBlock[b.id]; !isKnown {
			unknown.high = max(unknown.high, b.high)
		} else {
			known = append(known, added)
			exchanges += len(added.exchanges)
			documents += len(added.documents)
			delete(m.byBlock, b.id)
			m.bytes -= added.bytes()
		}
	}
	remembered = &findables{make([]findable, 0, exchanges), make([]documentTerms, 0, documents)}
	for _, added := range known {
		remembered.documents = append(remembered.documents, added.documents...)
		for _, one := range added.exchanges {
			if one.id > unknown.high {
				remembered.exchanges = append(remembered.exchanges, one)
			}
		}
	}
	return remembered, unknown
}

func (m *indexMemory) begin() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byBlock == nil {
		m.byBlock = map[int64]findables{}
	}
}
