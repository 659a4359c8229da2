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
	byBlock   map[int64]findables
	exchanges int
}

// mostRemembered is several times what comes between two passes of Index, and takes about 20 MiB.
const mostRemembered = 400_000

// keep takes sorted exchanges, before their commit. If that fails, no pass ever meets its blocks.
func (m *indexMemory) keep(blocks []block, added *findables) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.exchanges += len(added.exchanges); m.byBlock == nil || m.exchanges > mostRemembered {
		m.byBlock, m.exchanges = nil, 0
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
		}
	}
	m.exchanges -= exchanges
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
