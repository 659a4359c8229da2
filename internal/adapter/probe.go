package adapter

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// CheckStatus is how one Check came out.
type CheckStatus string

const (
	OK      CheckStatus = "ok"
	Warning CheckStatus = "warning"
	Failed  CheckStatus = "failed"
)

// Check is one finding of a Test. Unless it is OK, its message says what to do.
type Check struct {
	Name    string      `json:"name"`
	Status  CheckStatus `json:"status" enum:"ok,warning,failed"`
	Message string      `json:"message"`
}

// NewCheck formats a Check's message.
func NewCheck(name string, status CheckStatus, format string, args ...any) Check {
	return Check{name, status, fmt.Sprintf(format, args...)}
}

// Found is an endpoint that Discover found.
type Found struct {
	Endpoint string `json:"endpoint"`
	Depth    *int64 `json:"depth" doc:"The messages that wait there; null if the broker does not say."`
}

// DiscoverPage is the size of a page of Discover.
const DiscoverPage = 100

// Measure fills in the depth of each endpoint that tells it, several at a time.
func Measure(ctx context.Context, connection Connection, endpoints []Found) {
	var asking errgroup.Group
	asking.SetLimit(8)
	for i := range endpoints {
		asking.Go(func() error {
			depth, err := connection.Depth(ctx, endpoints[i].Endpoint)
			if err == nil {
				endpoints[i].Depth = &depth
			}
			return err
		})
	}
	_ = asking.Wait() // a depth that cannot be had stays unknown
}
