package rabbitmq

import (
	"net"
	"time"

	"bitween/internal/adapter"
)

// socket is no net.Conn, so the library sets no deadlines on it.
type socket struct {
	*adapter.Socket
	screen
}

func newSocket(conn net.Conn, budget *adapter.Budget, silence time.Duration) *socket {
	shared := adapter.NewSocket(conn, silence, 0)
	shared.SetBudget(budget)
	return &socket{Socket: shared, screen: screen{in: shared.In}}
}
