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
	// doomed is what a client must send for the reply to be lost.
	doomed atomic.Pointer[[2][]byte]
}

// A link is a client's connection and the one made to the target for it.
type link struct {
	client, server             net.Conn
	silent, clientLeft, doomed atomic.Bool
	// primed is only for the goroutine that reads the client.
	primed bool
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

// LoseReplyTo passes on the next write that holds request after one that held
// earlier, but closes that connection in place of the reply.
func (p *Proxy) LoseReplyTo(earlier, request string) {
	p.doomed.Store(&[2][]byte{[]byte(earlier), []byte(request)})
}

// SilenceAfter passes on the next write that holds request, and then nothing on that connection.
func (p *Proxy) SilenceAfter(request string) { p.lastWords.Store(&request) }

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
	if f.to == f.client && f.doomed.Load() {
		return 0, net.ErrClosed
	}
	if last := f.proxy.lastWords.Load(); last != nil && bytes.Contains(data, []byte(*last)) {
		f.silent.Store(f.proxy.lastWords.CompareAndSwap(last, nil))
	}
	if wanted := f.proxy.doomed.Load(); wanted != nil && f.to == f.server {
		if f.primed && bytes.Contains(data, wanted[1]) {
			f.primed = false
			f.doomed.Store(f.proxy.doomed.CompareAndSwap(wanted, nil))
		}
		f.primed = f.primed || bytes.Contains(data, wanted[0])
	}
	return f.to.Write(data)
}
