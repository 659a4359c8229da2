package amqp10

import (
	"bufio"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"bitween/internal/adapter"
)

const (
	socketBuffer = 64 << 10
	// longestHold sends what a batch has written if the rest of it must wait for the broker's credit.
	longestHold = time.Millisecond
)

// socket stands between the library and the network. Credit counts messages
// and not bytes, so reading stops here while the budget is spent. The library
// writes each frame by itself, so a batch's are gathered here. And its
// deadlines would run out during either, so they are kept here.
type socket struct {
	net.Conn
	in     sealer
	idle   time.Duration
	open   atomic.Bool
	budget atomic.Pointer[adapter.Budget]
	alive  context.Context
	fail   context.CancelCauseFunc

	mu       sync.Mutex
	out      *bufio.Writer
	batches  atomic.Int32
	timed    bool
	channels channels
}

// wire is the network's side of a socket.
type wire struct{ *socket }

func newSocket(conn net.Conn, idle time.Duration) *socket {
	s := &socket{Conn: conn, idle: idle, channels: channels{}}
	s.in.from, s.out = bufio.NewReaderSize(wire{s}, socketBuffer), bufio.NewWriterSize(wire{s}, socketBuffer)
	s.alive, s.fail = context.WithCancelCause(context.Background())
	context.AfterFunc(s.alive, func() { _ = conn.Close() })
	return s
}

// opened ends the handshake, which has a timeout of its own and needs no budget.
func (s *socket) opened(budget *adapter.Budget) {
	s.budget.Store(budget)
	s.open.Store(true)
	_ = s.Conn.SetReadDeadline(time.Now().Add(s.idle))
}

func (w wire) Read(p []byte) (int, error) {
	if budget := w.budget.Load(); budget != nil {
		if err := budget.Wait(w.alive); err != nil {
			return 0, err
		}
	}
	if w.open.Load() {
		_ = w.Conn.SetReadDeadline(time.Now().Add(w.idle))
	}
	n, err := w.Conn.Read(p)
	return n, w.note(err)
}

// Write has no deadline: a broker that is alive may be slow to read, and Read notices one that is not.
func (w wire) Write(p []byte) (int, error) {
	n, err := w.Conn.Write(p)
	return n, w.note(err)
}

func (w wire) note(err error) error {
	if err != nil {
		w.fail(adapter.ExplainSocket(err, w.idle))
	}
	return err
}

func (s *socket) Read(p []byte) (int, error) { return s.in.Read(p) }

// Write is given one whole frame at a time.
func (s *socket) Write(frame []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(s.channels.inOrder(frame))
	if s.batches.Load() == 0 {
		return len(frame), s.out.Flush()
	}
	if !s.timed {
		s.timed = true
		time.AfterFunc(longestHold, func() { _ = s.flush() })
	}
	return len(frame), err
}

// inFewWrites gathers what write sends.
func (s *socket) inFewWrites(write func()) error {
	s.batches.Add(1)
	write()
	s.batches.Add(-1)
	return s.flush()
}

func (s *socket) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timed = false
	return s.out.Flush()
}

func (s *socket) Close() error {
	s.fail(net.ErrClosed)
	return nil
}

func (*socket) SetDeadline(time.Time) error      { return nil }
func (*socket) SetReadDeadline(time.Time) error  { return nil }
func (*socket) SetWriteDeadline(time.Time) error { return nil }
