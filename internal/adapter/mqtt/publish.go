package mqtt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/eclipse/paho.golang/packets"

	"bitween/internal/adapter"
	"bitween/internal/exchange"
)

// pubackTimeout ends the connection: a packet id that is never answered is never free again.
const pubackTimeout = 30 * time.Second

// Send implements adapter.Destination.
func (s *PublishSettings) Send(ctx context.Context, through adapter.Connection, messages []adapter.Outgoing) []adapter.Result {
	c := through.(*connection)
	results := make([]adapter.Result, len(messages))
	publications := make([]*publication, 0, len(messages))
	for i := range messages {
		if p, err := s.newPublication(&messages[i], c.welcome.Properties, &results[i]); err != nil {
			results[i].Err = err
		} else {
			publications = append(publications, p)
		}
	}

	stalled := time.AfterFunc(pubackTimeout, func() { c.lose(fmt.Errorf("the broker has acknowledged nothing for %s", pubackTimeout)) })
	defer stalled.Stop()
	sent := 0
	for sent < len(publications) && c.ended(ctx) == nil {
		sent += c.publishSome(ctx, publications[sent:])
		stalled.Reset(pubackTimeout)
	}
	for _, p := range publications[sent:] {
		p.result.Err = exchange.Fail(exchange.Unreachable, "it was not sent: %s", c.ended(ctx))
	}
	for _, p := range publications[:sent] {
		if answer := c.awaitAnswer(ctx, p); answer != nil {
			s.judge(p, answer)
			stalled.Reset(pubackTimeout)
		} else {
			p.result.Err = exchange.Fail(exchange.Unconfirmed, "it was sent, but not acknowledged: %s", c.ended(ctx))
		}
	}
	return results
}

func (c *connection) ended(ctx context.Context) error {
	return cmp.Or(context.Cause(ctx), context.Cause(c.alive))
}

// publishSome waits until the broker has room, and writes as many as it has room for.
func (c *connection) publishSome(ctx context.Context, publications []*publication) (count int) {
	var id uint16
	select {
	case id = <-c.freeIDs:
	case <-c.alive.Done():
	case <-ctx.Done():
	}
	var some []packets.Packet
	for ; id != 0; count++ {
		p := publications[count]
		p.PacketID, some = id, append(some, &p.Publish)
		c.inFlight[id].Store(p)
		if id = 0; len(some) < len(publications) {
			select {
			case id = <-c.freeIDs:
			default:
			}
		}
	}
	_ = c.write(ctx, some...) // a failure ends the connection, and so the wait for answers
	return count
}

// awaitAnswer is nil if none will come.
func (c *connection) awaitAnswer(ctx context.Context, p *publication) *packets.Puback {
	select {
	case answer := <-p.answer:
		return answer
	case <-c.alive.Done():
	case <-ctx.Done():
	}
	if len(p.answer) > 0 {
		return <-p.answer
	}
	return nil
}

type receipt struct {
	MessageID     string `json:"messageId"`
	Topic         string `json:"topic"`
	NoSubscribers bool   `json:"noSubscribers"`
}

func (s *PublishSettings) judge(p *publication, answer *packets.Puback) {
	if answer.ReasonCode >= firstRefusal {
		failure := refusal(fmt.Sprintf("refused the message to %.100q", p.Topic), answer.ReasonCode, answer.Properties)
		if failure.Kind == exchange.Unauthorized {
			failure.Kind = adapter.KindOfDenial(s.Topic)
		}
		p.result.Err = failure
		return
	}
	unheard := answer.ReasonCode == packets.PubackNoMatchingSubscribers
	body, _ := json.Marshal(receipt{p.messageID, p.Topic, unheard})
	p.result.Response = &exchange.File{ContentType: "application/json", Body: body}
	if unheard && !s.Retain && !s.AllowNoSubscribers {
		p.result.Err = exchange.Fail(exchange.Unroutable, "nobody subscribes to %.100q, so the broker dropped the message; if that is fine, set allowNoSubscribers", p.Topic).WithStatus(int(answer.ReasonCode))
	}
}
