package adapter

import (
	"bufio"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const socketBuffer = 64 << 10

// Socket stands between a broker's library and the network, and mends three things.
// A library takes in any number of bytes, so reading stops here while the budget
// is spent. It writes each frame by itself, so a batch's are gathered here. And
// its deadlines would run out during either, so silence is timed here.
type Socket struct {
	// In is what the broker sends.
	In *bufio.Reader
	// Alive ends when a read or a batch fails, or with Fail. The connection is then closed.
	Alive context.Context
	Fail  context.CancelCauseFunc

	conn   net.Conn
	budget atomic.Pointer[Budget]
	// silence is the time.Duration after which a quiet broker counts as gone.
	silence     atomic.Int64
	longestHold time.Duration

	mu      sync.Mutex
	out     *bufio.Writer
	batches int
	// timed says that a flush is due after longestHold.
	timed bool
}

// NewSocket has no budget yet. Unless longestHold is zero, a batch holds back a write for at most that long.
func NewSocket(conn net.Conn, silence, longestHold time.Duration) *Socket {
	s := &Socket{conn: conn, longestHold: longestHold, out: bufio.NewWriterSize(conn, socketBuffer)}
	s.Alive, s.Fail = context.WithCancelCause(context.Background())
	s.silence.Store(int64(silence))
	s.In = bufio.NewReaderSize(readerFunc(s.receive), socketBuffer)
	// Closing is also the only way to end a write that the broker does not take.
	context.AfterFunc(s.Alive, func() { _ = conn.Close() })
	return s
}

// SetBudget takes nil for a connection that does not consume.
func (s *Socket) SetBudget(budget *Budget) { s.budget.Store(budget) }

// SetSilence also applies to a read that is already waiting.
func (s *Socket) SetSilence(silence time.Duration) {
	s.silence.Store(int64(silence))
	_ = s.conn.SetReadDeadline(time.Now().Add(silence))
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (s *Socket) receive(p []byte) (int, error) {
	if budget := s.budget.Load(); budget != nil {
		if err := budget.Wait(s.Alive); err != nil {
			return 0, err
		}
	}
	_ = s.conn.SetReadDeadline(time.Now().Add(time.Duration(s.silence.Load())))
	n, err := s.conn.Read(p)
	if err != nil {
		s.Fail(ExplainSocket(err, time.Duration(s.silence.Load())))
	}
	return n, err
}

// Write has no deadline: a broker that is alive may be slow to read, and reading notices one that is not.
func (s *Socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.out.Write(p)
	if err == nil && s.batches == 0 {
		err = s.out.Flush()
	} else if s.longestHold > 0 && !s.timed {
		s.timed = true
		time.AfterFunc(s.longestHold, s.endHold)
	}
	return n, err
}

// Gather holds back writes until write has returned. Without a longestHold, write must not wait for the broker.
func (s *Socket) Gather(write func()) error {
	s.mu.Lock()
	s.batches++
	s.mu.Unlock()
	write()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches--
	return s.flush()
}

func (s *Socket) endHold() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timed = false
	_ = s.flush()
}

func (s *Socket) flush() error {
	err := s.out.Flush()
	if err != nil {
		s.Fail(err)
	}
	return err
}

// Close leaves the cause of Alive to Fail, or to the read that it cuts short.
func (s *Socket) Close() error { return s.conn.Close() }
