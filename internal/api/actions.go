package api

import (
	"context"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/format"
)

// Concern is something that needs attention: an exchange or a parked message.
type Concern struct {
	ID       string    `json:"id"`
	Exchange *Exchange `json:"exchange,omitempty"`
	Parked   *Parked   `json:"parked,omitempty"`
}

type retryInput struct {
	ByID
	Upload
}

func (s *Server) registerActions(routes huma.API) {
	retry := withStatus(s.action("POST /exchanges/{id}/retry", "retry-exchange", "Try a delivery again now, or route a document again. A body replaces the input"), http.StatusAccepted)
	handle(routes, mayTake(retry, "*/*", rawBytes), s.retry)
	handle(routes, withStatus(s.action("POST /exchanges/{id}/replay", "replay-exchange", "Do again what has succeeded, under a new message id"), http.StatusAccepted), s.replay)
	handle(routes, s.action("POST /exchanges/{id}/cancel", "cancel-exchange", "Call off a pending delivery"), func(ctx context.Context, in *ByID) (Exchange, error) {
		if _, err := s.find(ctx, in); err != nil {
			return Exchange{}, err
		}
		return s.afterAction(ctx, in, in.id(), s.Store.Cancel(ctx, in.id()))
	})

	handle(routes, call("GET /attention", "list-attention", "List what needs attention, newest first"), s.listAttention)
	handle(routes, call("GET /attention/count", "count-attention", "Count what needs attention"), func(ctx context.Context, _ *struct{}) (Count, error) {
		count, err := s.Store.CountAttention(ctx)
		return Count{count}, err
	})
	handleRaw(routes, s.action("POST /attention/{id}/dismiss", "dismiss", "Take an exchange or a parked message off the list"), func(ctx context.Context, in *ByID) (*struct{}, error) {
		if err := s.Store.Dismiss(ctx, in.id()); err != nil {
			return nil, fmt.Errorf("%s, among what needs attention: %w", in.ID, err)
		}
		return nil, s.Pipeline.LookForWork(ctx)
	})
}

// afterAction shows the exchange that an action on another has made.
func (s *Server) afterAction(ctx context.Context, on *ByID, made exchange.ID, err error) (Exchange, error) {
	if err != nil {
		return Exchange{}, fmt.Errorf("exchange %s: %w", on.ID, err)
	}
	auditDetail(ctx, "exchange", made.String())
	return s.getExchange(ctx, &ByID{made.String()})
}

func (s *Server) retry(ctx context.Context, in *retryInput) (Exchange, error) {
	body, err := in.read(s.Intake.MaxBody())
	if err != nil {
		return Exchange{}, err
	}
	record, err := s.find(ctx, &in.ByID)
	if err != nil {
		return Exchange{}, err
	}
	var edited *exchange.File
	if len(body) > 0 {
		auditDetail(ctx, "edited", true)
		edit := exchange.File{ContentType: in.request.Header.Get("Content-Type"), Body: body}
		edited = readingOf(s.Catalog.Plan(), &record).Edited(edit, record.Document.ContentType)
	}
	if record.Delivery == nil {
		made, err := s.routeAgain(ctx, record, edited, true)
		return s.afterAction(ctx, &in.ByID, made, err)
	}
	made, err := s.Pipeline.Retry(ctx, in.id(), edited)
	return s.afterAction(ctx, &in.ByID, made, err)
}

// readingOf is how an exchange's input is read, or the default if its type has been deleted since.
func readingOf(plan *catalog.Plan, record *exchange.Record) format.Reading {
	name := record.Document.InformationType
	if d := record.Delivery; d != nil && plan.Subscriptions[d.Subscription] != nil {
		name = plan.Subscriptions[d.Subscription].InformationType
	}
	if t := plan.Types[name]; t != nil {
		return t.Reading
	}
	return format.Reading{}
}

func (s *Server) replay(ctx context.Context, in *ByID) (Exchange, error) {
	record, err := s.find(ctx, in)
	if err != nil {
		return Exchange{}, err
	}
	if record.Delivery == nil {
		made, err := s.routeAgain(ctx, record, nil, false)
		return s.afterAction(ctx, in, made, err)
	}
	made, err := s.Pipeline.Replay(ctx, in.id())
	return s.afterAction(ctx, in, made, err)
}

func (s *Server) routeAgain(ctx context.Context, record exchange.Record, edited *exchange.File, isRetry bool) (made exchange.ID, err error) {
	old := &record.Document
	if edited != nil {
		old = old.WithEdit(edited)
	} else if old.Body, err = s.Store.Input(ctx, record); err != nil {
		return made, err
	}
	s.Catalog.Newest(ctx)
	item, err := s.Intake.Again(old, isRetry)
	if err == nil {
		err = s.commit(ctx, item)
	}
	if err != nil {
		return made, err
	}
	if item.Verdict.Fate == exchange.Gone {
		return made, fmt.Errorf("%w: it has been routed again already; see its journey", exchange.ErrWrongState)
	}
	return item.Document.ID, nil
}

func (s *Server) listAttention(ctx context.Context, in *Paging) (List[Concern], error) {
	page, err := in.page()
	if err != nil {
		return List[Concern]{}, err
	}
	concerns, err := s.Store.ListAttention(ctx, page)
	if err != nil {
		return List[Concern]{}, err
	}
	// Each of these has all of its kind that are on the page, unless one has just been dealt with.
	details := map[exchange.ID]Concern{}
	records, err := s.Store.List(ctx, exchange.Filter{NeedsAttention: true}, page)
	for i := range records {
		details[records[i].ID()] = Concern{Exchange: new(showExchange(&records[i]))}
	}
	return listOf(concerns, in.Limit, func(c *exchange.Concern) Concern {
		concern := details[c.ID]
		if concern.ID = c.ID.String(); c.IsParked {
			if parked, err := s.Store.GetParked(ctx, c.ID, false); err == nil {
				concern.Parked = new(showParked(&parked))
			}
		}
		return concern
	}, func(c *exchange.Concern) string { return c.ID.String() }), err
}
