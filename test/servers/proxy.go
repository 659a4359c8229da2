package servers

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy is a TCP proxy on loopback that breaks its connections on request.
type Proxy struct {
	listener net.Listener
	target   string
	running  sync.WaitGroup

	mu     sync.Mutex
	links  map[*link]struct{}
	closed bool

	// lastWords is what a client must send for its connection to go silent.
	lastWords atomic.Pointer[string]
	// doomed is a request and the reply to lose after it.
	doomed atomic.Pointer[[2][]byte]
}

// A link is a client's connection and the one made to the target for it.
type link struct {
	client, server     net.Conn
	silent, clientLeft atomic.Bool
	// primed is the fault whose request this link has sent.
	primed atomic.Pointer[[2][]byte]
}

// NewProxy starts a proxy to target, a host:port.
func NewProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, target: target, links: map[*link]struct{}{}}
	p.running.Go(p.accept)
	return p, nil
}

// Addr returns the host:port to dial in place of the target.
func (p *Proxy) Addr() string {
	return p.listener.Addr().String()
}

// Cut closes the current connections. New ones work.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
	clear(p.links)
}

// Silence makes the current connections drop everything from now on, even a close. New ones work.
func (p *Proxy) Silence() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.silent.Store(true)
	}
}

// LoseReplyTo waits for a write that holds request, and closes that connection in place of its next answer that holds reply.
func (p *Proxy) LoseReplyTo(request, reply string) {
	p.doomed.Store(&[2][]byte{[]byte(request), []byte(reply)})
}

// SilenceAfter passes on the next write, in either direction, that holds words, and then nothing on that connection.
func (p *Proxy) SilenceAfter(words string) { p.lastWords.Store(&words) }

// ReplyLost reports whether LoseReplyTo has had its effect.
func (p *Proxy) ReplyLost() bool { return p.doomed.Load() == nil }

// Connections returns how many connections clients have open, silenced ones included.
func (p *Proxy) Connections() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := 0
	for l := range p.links {
		if !l.clientLeft.Load() {
			open++
		}
	}
	return open
}

// Close stops listening and closes every connection.
func (p *Proxy) Close() {
	p.listener.Close()
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.Cut()
	p.running.Wait()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.DialTimeout("tcp", p.target, 5*time.Second)
		if err != nil {
			client.Close()
			continue
		}
		p.add(&link{client: client, server: server})
	}
}

func (p *Proxy) add(l *link) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		l.close()
		return
	}
	p.links[l] = struct{}{}
	p.running.Go(func() { p.forward(l, l.server, l.client) })
	p.running.Go(func() {
		p.forward(l, l.client, l.server)
		l.clientLeft.Store(true)
	})
}

func (p *Proxy) forward(l *link, from, to net.Conn) {
	_, _ = io.Copy(faulty{p, l, to}, from)
	if l.silent.Load() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l.close()
	delete(p.links, l)
}

func (l *link) close() {
	l.client.Close()
	l.server.Close()
}

// faulty writes to one end of a link, unless a fault is in the way.
type faulty struct {
	proxy *Proxy
	*link
	to net.Conn
}

func (f faulty) Write(data []byte) (int, error) {
	if f.silent.Load() {
		return len(data), nil
	}
	if last := f.proxy.lastWords.Load(); last != nil && bytes.Contains(data, []byte(*last)) {
		f.silent.Store(f.proxy.lastWords.CompareAndSwap(last, nil))
	}
	if wanted := f.proxy.doomed.Load(); wanted != nil {
		if f.to == f.server && bytes.Contains(data, wanted[0]) {
			f.primed.Store(wanted)
		} else if f.to == f.client && f.primed.Load() == wanted && bytes.Contains(data, wanted[1]) && f.proxy.doomed.CompareAndSwap(wanted, nil) {
			return 0, net.ErrClosed
		}
	}
	return f.to.Write(data)
}
