package amqp10

import (
	"net"
	"time"

	"bitween/internal/adapter"
)

// longestHold sends what a batch has written if the rest of it must wait for the broker's credit.
const longestHold = time.Millisecond

// socket is the net.Conn that the library needs. It ignores the library's deadlines.
type socket struct {
	net.Conn
	*adapter.Socket
	sealer   sealer
	channels channels
}

func newSocket(conn net.Conn, silence time.Duration) *socket {
	shared := adapter.NewSocket(conn, silence, longestHold)
	return &socket{Conn: conn, Socket: shared, sealer: sealer{from: shared.In}, channels: channels{}}
}

func (s *socket) Read(p []byte) (int, error) { return s.sealer.Read(p) }

// Write is given one whole frame at a time, and never two at once.
func (s *socket) Write(frame []byte) (int, error) {
	_, err := s.Socket.Write(s.channels.inOrder(frame))
	return len(frame), err
}

func (s *socket) Close() error {
	s.Fail(net.ErrClosed)
	return nil
}

func (*socket) SetDeadline(time.Time) error      { return nil }
func (*socket) SetReadDeadline(time.Time) error  { return nil }
func (*socket) SetWriteDeadline(time.Time) error { return nil }
