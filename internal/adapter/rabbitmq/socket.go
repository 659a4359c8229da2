package rabbitmq

import (
	"bufio"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"bitween/internal/adapter"
)

const socketBuffer = 64 << 10

// socket stands between amqp091 and the network, and mends three things.
// The library buffers deliveries without bound, so reading stops here while the
// budget is spent. It flushes after every publish, so a batch is written as one
// here. And its read deadline would run out during either, so that is kept here.
type socket struct {
	conn   net.Conn
	budget *adapter.Budget
	alive  context.Context
	fail   context.CancelCauseFunc
	// silence is the time.Duration after which a quiet broker counts as gone.
	silence atomic.Int64
	screen

	mu      sync.Mutex
	out     *bufio.Writer
	batches int
}

func newSocket(conn net.Conn, budget *adapter.Budget, silence time.Duration) *socket {
	s := &socket{conn: conn, budget: budget, out: bufio.NewWriterSize(conn, socketBuffer)}
	s.alive, s.fail = context.WithCancelCause(context.Background())
	s.silence.Store(int64(silence))
	s.in = bufio.NewReaderSize(readerFunc(s.receive), socketBuffer)
	// Closing is also the only way to end a write that the broker does not take.
	context.AfterFunc(s.alive, func() { _ = conn.Close() })
	return s
}

// setSilence also applies to a read that is already waiting.
func (s *socket) setSilence(silence time.Duration) {
	s.silence.Store(int64(silence))
	_ = s.conn.SetReadDeadline(time.Now().Add(silence))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (s *socket) receive(p []byte) (int, error) {
	if s.budget != nil {
		if err := s.budget.Wait(s.alive); err != nil {
			return 0, err
		}
	}
	silence := time.Duration(s.silence.Load())
	_ = s.conn.SetReadDeadline(time.Now().Add(silence))
	n, err := s.conn.Read(p)
	if err != nil {
		s.fail(adapter.ExplainSocket(err, silence))
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.out.Write(p)
	if err == nil && s.batches == 0 {
		err = s.out.Flush()
	}
	return n, err
}

// inOneWrite holds back writes until write has returned. It must not wait for the broker.
func (s *socket) inOneWrite(write func()) {
	s.mu.Lock()
	s.batches++
	s.mu.Unlock()
	write()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches--
	if err := s.out.Flush(); err != nil {
		s.fail(err)
	}
}

// Close is the library's to call. Our own reason, if we have one, is already the cause.
func (s *socket) Close() error { return s.conn.Close() }
