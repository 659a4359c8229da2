package auth

import (
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Throttle slows the guessing of passwords, by account and by address.
type Throttle struct {
	mu                  sync.Mutex
	accounts, addresses allowance
}

// allowance lets each key fail burst times, and then once in each interval.
type allowance struct {
	burst    int
	interval time.Duration
	// clearAt is when a key's failures will all have been forgiven.
	clearAt *simplelru.LRU[string, time.Time]
}

// NewThrottle remembers a bounded number of accounts and addresses.
func NewThrottle() *Throttle {
	const remembered = 50_000
	accounts, _ := simplelru.NewLRU[string, time.Time](remembered, nil)
	addresses, _ := simplelru.NewLRU[string, time.Time](remembered, nil)
	return &Throttle{accounts: allowance{5, 30 * time.Second, accounts}, addresses: allowance{20, 5 * time.Second, addresses}}
}

// Try counts a failure beforehand, so that parallel guesses gain nothing. If
// there have been too many, it counts none and says how long to wait.
func (t *Throttle) Try(account string, address netip.Addr) (wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	wait = max(t.accounts.wait(account), t.addresses.wait(network(address)), 0)
	if wait == 0 {
		t.accounts.count(account, 1)
		t.addresses.count(network(address), 1)
	}
	return wait
}

// Succeeded takes back what Try counted.
func (t *Throttle) Succeeded(account string, address netip.Addr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.accounts.count(account, -1)
	t.addresses.count(network(address), -1)
}

func (a allowance) owed(key string) time.Duration {
	clearAt, _ := a.clearAt.Get(key)
	return max(time.Until(clearAt), 0)
}

func (a allowance) wait(key string) time.Duration {
	return a.owed(key) - time.Duration(a.burst-1)*a.interval
}

func (a allowance) count(key string, failures int) {
	a.clearAt.Add(key, time.Now().Add(a.owed(key)+time.Duration(failures)*a.interval))
}

// network is one key for an IPv6 /64, since a single host commonly has all of it.
func network(address netip.Addr) string {
	address = address.Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
