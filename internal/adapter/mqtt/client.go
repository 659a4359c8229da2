package mqtt

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
)

const (
	socketBuffer = 64 << 10
	closeTimeout = 2 * time.Second
)

// client is one network connection, in paho's packets. Paho's own client does
// not fit: it acknowledges on a timer, reads ahead whatever the budget says, and
// gives a publish's result only by blocking, so that several in flight lose their order.
type client struct {
	conn      net.Conn
	keepAlive time.Duration
	// welcome is the broker's answer to the login, with its limits.
	welcome *packets.Connack
	// incoming is closed once alive has ended. Nothing more is read while nobody takes from it.
	incoming chan packets.Packet
	alive    context.Context
	lose     context.CancelCauseFunc

	writing sync.Mutex
	out     *bufio.Writer
}

func newClient(conn net.Conn, keepAlive time.Duration) *client {
	c := &client{conn: conn, keepAlive: keepAlive, incoming: make(chan packets.Packet), out: bufio.NewWriterSize(conn, socketBuffer)}
	c.alive, c.lose = context.WithCancelCause(context.Background())
	// Closing is also the only way to end a write that the broker does not take.
	context.AfterFunc(c.alive, func() { _ = conn.Close() })
	go c.readAll()
	return c
}

// Read counts silence only while someone is listening.
func (c *client) Read(p []byte) (int, error) {
	hurry(c.conn)
	_ = c.conn.SetReadDeadline(time.Now().Add(2 * c.keepAlive))
	n, err := c.conn.Read(p)
	return n, adapter.ExplainSocket(err, 2*c.keepAlive)
}

func (c *client) readAll() {
	defer close(c.incoming)
	for in := bufio.NewReaderSize(c, socketBuffer); c.alive.Err() == nil; {
		packet, err := packets.ReadPacket(in)
		if err != nil {
			c.lose(err)
			return
		}
		switch content := packet.Content.(type) {
		case *packets.Pingresp:
		case *packets.Disconnect:
			// Only its words: the kind would be wrong for the messages that happen to be in flight.
			c.lose(errors.New(refusal("ended the connection", content.ReasonCode, content.Properties).Message))
		default:
			select {
			case c.incoming <- content:
			case <-c.alive.Done():
			}
		}
	}
}

// next waits for a packet.
func (c *client) next(ctx context.Context) (packets.Packet, error) {
	select {
	case packet, open := <-c.incoming:
		if !open {
			return nil, context.Cause(c.alive)
		}
		return packet, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// write sends packets in one go. Half a packet cannot be taken back, so the end of ctx meanwhile ends the connection.
func (c *client) write(ctx context.Context, all ...packets.Packet) error {
	defer context.AfterFunc(ctx, func() { c.lose(context.Cause(ctx)) })()
	c.writing.Lock()
	defer c.writing.Unlock()
	for _, packet := range all {
		if _, err := packet.WriteTo(c.out); err != nil {
			c.lose(err)
		}
	}
	if err := c.out.Flush(); err != nil {
		c.lose(err)
	}
	return context.Cause(c.alive)
}

// keepPinging also goes on while nothing is read, so the broker does not give up on a consumer that waits for the store.
func (c *client) keepPinging(every time.Duration) {
	for ticks := time.Tick(every); c.alive.Err() == nil; {
		select {
		case <-ticks:
			_ = c.write(c.alive, &packets.Pingreq{})
		case <-c.alive.Done():
		}
	}
}

// Close reads on until the broker hangs up. Closing with data unread would reset
// the connection, and the last acknowledgements could be lost with it.
func (c *client) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	for err := c.write(ctx, &packets.Disconnect{Properties: &packets.Properties{}}); err == nil; {
		_, err = c.next(ctx)
	}
	c.lose(net.ErrClosed)
}
