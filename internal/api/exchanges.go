package api

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/exchange"
)

// Search is the filters of a call that selects exchanges.
type Search struct {
	Text            string    `query:"q" maxLength:"1000" doc:"An exchange's id, a message id, a correlation id, or the exact value of any promoted property."`
	Kind            string    `query:"kind" enum:"document,delivery"`
	Status          string    `query:"status" enum:"routed,unrouted,invalid,split,pending,succeeded,rejected,failed,skipped"`
	InformationType string    `query:"informationType"`
	Gateway         string    `query:"gateway"`
	DataSource      string    `query:"dataSource"`
	Subscription    string    `query:"subscription"`
	Document        string    `query:"document" doc:"A document's id: selects it and its deliveries."`
	Journey         string    `query:"journey" doc:"An exchange's journey: selects all that came of one message."`
	Partner         string    `query:"partner"`
	NeedsAttention  bool      `query:"needsAttention"`
	Scheduled       bool      `query:"scheduled" doc:"Only pending retries."`
	Waiting         bool      `query:"waiting" doc:"Only deliveries that wait for an earlier one of their order key."`
	MessageID       string    `query:"messageId" doc:"The id that a message came with, or that a delivery went out with."`
	CorrelationID   string    `query:"correlationId"`
	Property        []string  `query:"property,explode" doc:"A promoted property, as name:value. May be repeated."`
	Since           time.Time `query:"since"`
	Until           time.Time `query:"until"`
}

func (q *Search) filter() (exchange.Filter, error) {
	document, err := optionalID("document", q.Document)
	journey, journeyErr := optionalID("journey", q.Journey)
	filter := exchange.Filter{
		Text: strings.TrimSpace(q.Text), Journey: journey, Partner: q.Partner, NeedsAttention: q.NeedsAttention, Scheduled: q.Scheduled, Waiting: q.Waiting,
		Kind: exchange.Kind(q.Kind), Status: exchange.Status(q.Status), InformationType: q.InformationType, Gateway: q.Gateway,
		DataSource: q.DataSource, Subscription: q.Subscription, Document: document, MessageID: q.MessageID, CorrelationID: q.CorrelationID,
		Properties: exchange.Properties{}, Since: q.Since, Until: q.Until,
	}
	for _, property := range q.Property {
		name, value, ok := strings.Cut(property, ":")
		if !ok {
			return filter, huma.Error422UnprocessableEntity("property: write it as name:value, such as orderId:SO-1")
		}
		filter.Properties.Add(name, value)
	}
	return filter, cmp.Or(err, journeyErr)
}

// Count is a number of matches.
type Count struct {
	Count int64 `json:"count"`
}

func (s *Server) registerExchanges(routes huma.API) {
	handle(routes, call("GET /exchanges", "list-exchanges", "List exchanges, newest first"), s.listExchanges)
	handle(routes, call("GET /exchanges/count", "count-exchanges", "Count exchanges"), s.countExchanges)
	handle(routes, call("GET /exchanges/{id}", "get-exchange", "Read an exchange"), s.getExchange)
	for name, load := range map[string]func(context.Context, exchange.Record) ([]byte, error){"input": s.Store.Input, "output": s.Store.Output, "response": s.Store.Response} {
		handleRaw(routes, giving(call("GET /exchanges/{id}/"+name, "get-exchange-"+name, "An exchange's "+name+", byte for byte"), downloadType), func(ctx context.Context, in *ByID) (*Download, error) {
			record, err := s.find(ctx, in)
			if err != nil {
				return nil, err
			}
			body, err := load(ctx, record)
			if err != nil {
				return nil, fmt.Errorf("the %s of exchange %s: %w", name, in.ID, err)
			}
			return download(body), nil
		})
	}
}

func (s *Server) listExchanges(ctx context.Context, in *struct {
	Search
	Paging
},
) (List[Exchange], error) {
	filter, err := in.filter()
	if err != nil {
		return List[Exchange]{}, err
	}
	list := func(ctx context.Context, page exchange.Page) ([]exchange.Record, error) {
		return s.Store.List(ctx, filter, page)
	}
	return pageOf(ctx, &in.Paging, list, showExchange, (*exchange.Record).ID)
}

func (s *Server) countExchanges(ctx context.Context, in *Search) (Count, error) {
	filter, err := in.filter()
	if err != nil {
		return Count{}, err
	}
	count, err := s.Store.Count(ctx, filter)
	return Count{count}, err
}

func (s *Server) find(ctx context.Context, in *ByID) (exchange.Record, error) {
	record, err := s.Store.Get(ctx, in.id())
	if err != nil {
		err = fmt.Errorf("exchange %s: %w", in.ID, err)
	}
	return record, err
}

func (s *Server) getExchange(ctx context.Context, in *ByID) (Exchange, error) {
	record, err := s.find(ctx, in)
	view := showExchange(&record)
	view.Input.Charset = string(readingOf(s.Catalog.Plan(), &record).Charset)
	return view, err
}
