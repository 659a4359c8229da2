package mqtt

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
)

// mostInFlight is for a broker that would take more.
const mostInFlight = 2000

// connection has no session. It publishes or, for a data source that consumes,
// shows that the broker is there: each consumer has a client of its own.
type connection struct {
	*client
	options adapter.ConnectOptions
	// freeIDs has a packet id for each further message that the broker's Receive Maximum allows.
	freeIDs chan uint16
	// inFlight is indexed by packet id.
	inFlight []atomic.Pointer[publication]
}

// Connect implements adapter.Source.
func (s *Settings) Connect(ctx context.Context, options adapter.ConnectOptions) (adapter.Connection, error) {
	visitor, err := s.visit(ctx)
	if err != nil {
		return nil, err
	}
	window := uint16(mostInFlight)
	if most := visitor.welcome.Properties.ReceiveMaximum; most != nil && *most > 0 {
		window = min(window, *most)
	}
	c := &connection{client: visitor, options: options, freeIDs: make(chan uint16, window), inFlight: make([]atomic.Pointer[publication], window+1)}
	for id := range window {
		c.freeIDs <- id + 1
	}
	go c.passOnAnswers()
	return c, nil
}

func (c *connection) passOnAnswers() {
	for packet := range c.incoming {
		answer, ok := packet.(*packets.Puback)
		if !ok || int(answer.PacketID) >= len(c.inFlight) {
			continue
		}
		if p := c.inFlight[answer.PacketID].Swap(nil); p != nil {
			p.answer <- answer
			c.freeIDs <- answer.PacketID
		}
	}
}

func (c *connection) Depth(context.Context, string) (int64, error) {
	return 0, errors.New("MQTT does not tell how many messages wait")
}

func (c *connection) Alive() context.Context { return c.alive }

func (c *connection) Blocked() (string, time.Time) { return "", time.Time{} }
