// Package audit is the record of who changed what.
package audit

import "bitween/internal/exchange"

// Entry is one change. It holds no secret and no payload.
type Entry struct {
	// ID, which also says when, and Actor are set by the store.
	ID    exchange.ID
	Actor string
	// Target is a path of the API, such as data-sources/shop.
	Action, Target string
	Before, After  string
}
