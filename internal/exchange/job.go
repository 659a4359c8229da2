package exchange

// Action is what a bulk job does to each of its exchanges.
type Action string

const (
	ActionRetry   Action = "retry"
	ActionReplay  Action = "replay"
	ActionDismiss Action = "dismiss"
)

// Job is one Action on the exchanges that matched a search when it was counted.
type Job struct {
	ID          ID
	Action      Action
	Description string
	// Of Total exchanges it is Allowed to touch so many, and has Done so many.
	Total, Allowed, Done int64
	Cancelled            bool
	// Results counts the exchanges that it has made.
	Results map[Status]int64
}

// Concern is an exchange or a parked message that needs attention.
type Concern struct {
	ID       ID
	IsParked bool
	// For an alert: its subscription or gateway, its status or reason, and whether it came of an alert itself.
	Where, What string
	Silent      bool
}
