package amqp10

import (
	"context"
	"slices"
	"sync"

	"github.com/Azure/go-amqp"
)

// maxSenders leaves some of a connection's sessions for asking about depths.
const maxSenders = 48

// sender is a link to one address. One batch has it at a time, so its failure touches no other batch.
type sender struct {
	attached[*amqp.Sender]
	address string
	// used says that it has been idle, so the broker may have closed it since.
	used bool
}

// senders bounds a connection's sending links, and keeps those that were used last.
type senders struct {
	// places has an item for each link in use.
	places chan struct{}
	mu     sync.Mutex
	idle   []*sender
}

func (c *connection) takeSender(ctx context.Context, address string) (*sender, error) {
	select {
	case c.senders.places <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s := c.senders.takeIdle(address); s != nil {
		return s, nil
	}
	link, err := attach(ctx, c, address, func(ctx context.Context, session *amqp.Session) (*amqp.Sender, error) {
		return session.NewSender(ctx, address, nil)
	})
	if err != nil {
		<-c.senders.places
		return nil, err
	}
	return &sender{attached: link, address: address}, nil
}

// takeIdle makes room for a new link if it has none to give.
func (p *senders) takeIdle(address string) *sender {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.idle, func(s *sender) bool { return s.address == address }); i >= 0 {
		s := p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
		return s
	}
	if len(p.idle)+len(p.places) > maxSenders {
		go p.idle[0].end()
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	return nil
}

func (p *senders) put(s *sender, usable bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.used = true; usable {
		p.idle = append(p.idle, s)
	} else {
		go s.end()
	}
	<-p.places
}
