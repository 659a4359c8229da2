package exchange

import (
	"encoding/binary"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/google/uuid"
)

// ID names an exchange or a parked message. Outside, it is a version 7 UUID.
// A store keeps only Number, which sorts by time and keeps its indexes narrow.
type ID struct {
	// Number is 43 bits of Unix milliseconds, a 12-bit counter and the 8-bit
	// slot of the run that made it.
	Number int64
	// Installation is 54 random bits, chosen when the store was created.
	Installation int64
}

const (
	slotBits         = 8
	counterBits      = 12
	InstallationBits = 54
	// Slots is how many runs can make ids at once.
	Slots = 1 << slotBits
)

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id.Number == 0 }

// Time is when id was made.
func (id ID) Time() time.Time {
	return time.UnixMilli(id.Number >> (counterBits + slotBits)).UTC()
}

// FirstNumberAt is the lowest Number that an id made at t can have.
func FirstNumberAt(t time.Time) int64 {
	return min(max(t.UnixMilli(), 0), math.MaxInt64>>(counterBits+slotBits)) << (counterBits + slotBits)
}

// String is empty for the zero ID.
func (id ID) String() string {
	if id.IsZero() {
		return ""
	}
	const version, variant = 0x7000, 1 << 63
	number := uint64(id.Number)
	millis, counter, slot := number>>(counterBits+slotBits), number>>slotBits%(1<<counterBits), number%Slots
	var u uuid.UUID
	binary.BigEndian.PutUint64(u[:8], millis<<16|version|counter)
	binary.BigEndian.PutUint64(u[8:], variant|slot<<InstallationBits|uint64(id.Installation))
	return u.String()
}

// ParseID reads what String wrote.
func ParseID(text string) (ID, error) {
	u, err := uuid.Parse(text)
	high, low := binary.BigEndian.Uint64(u[:8]), binary.BigEndian.Uint64(u[8:])
	if err != nil || u.Version() != 7 || u.Variant() != uuid.RFC4122 || high>>59 != 0 {
		return ID{}, fmt.Errorf("%q is not a Bitween id", text)
	}
	millis, counter, slot := high>>16, high%(1<<counterBits), low>>InstallationBits%Slots
	return ID{
		Number:       int64(millis<<(counterBits+slotBits) | counter<<slotBits | slot),
		Installation: int64(low % (1 << InstallationBits)),
	}, nil
}

// IDs makes rising ids for one run of a process, even if the clock steps back.
type IDs struct {
	installation, slot int64

	mu   sync.Mutex
	tick int64
}

// NewIDs makes ids that are all greater than the Number after.
func NewIDs(installation, slot, after int64) *IDs {
	return &IDs{installation: installation, slot: slot, tick: after >> slotBits}
}

// Next returns a new id.
func (g *IDs) Next() ID {
	now := FirstNumberAt(time.Now()) >> slotBits
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tick = max(g.tick+1, now)
	return ID{Number: g.tick<<slotBits | g.slot, Installation: g.installation}
}
