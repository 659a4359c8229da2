package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/time/rate"

	"bitween/internal/auth"
	"bitween/internal/backoff"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
)

// PartnerPrefix starts every path that takes a partner's key. Nothing else does.
const PartnerPrefix = "/partner/v1"

// PartnerExchange is as much of a document as the partner who posted it may see.
type PartnerExchange struct {
	ID             string          `json:"id"`
	Status         exchange.Status `json:"status" enum:"routed,unrouted,invalid,split"`
	CreatedAt      time.Time       `json:"createdAt"`
	Gateway        string          `json:"gateway"`
	IdempotencyKey string          `json:"idempotencyKey,omitempty"`
	Error          string          `json:"error,omitempty" doc:"Why it is invalid."`
}

func showToPartner(r *exchange.Record) PartnerExchange {
	d := &r.Document
	return PartnerExchange{d.ID.String(), d.Status, d.ID.Time(), d.Gateway, d.MessageID, d.Error}
}

type partnerName struct{}

func partnerOf(ctx context.Context) string { return ctx.Value(partnerName{}).(string) }

// asPartner admits a request by its key.
func (s *Server) asPartner(next http.Handler, w http.ResponseWriter, r *http.Request) {
	switch partner, err := s.partnerKeys.Find(r.Context(), auth.PartnerKeyTrust, auth.HashOfBearer(r.Header.Get("Authorization")), s.Store.PartnerWithKey); {
	case errors.Is(err, exchange.ErrNotFound):
		refuse(w, "the key is missing, wrong or revoked; send it as Authorization: Bearer KEY")
	case err != nil:
		writeProblem(w, http.StatusServiceUnavailable, "try again later")
	default:
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), partnerName{}, partner)))
	}
}

type partnerPostInput struct {
	Posted
	ByName
}

// partnerReply is 202 with Accepted, or the response of the gateway's respondWith.
type partnerReply struct {
	Status      int
	ContentType string `header:"Content-Type"`
	Policy      string `header:"Content-Security-Policy"`
	Location    string `header:"Location"`
	Body        []byte
}

func (s *Server) registerPartnerCalls(routes huma.API) {
	handleRaw(routes, taking(giving(call("POST /gateways/{name}", "partner-post", "Post a document: 202 once it is stored, or 200 with the response that the gateway waits for"), "*/*"), "*/*", rawBytes), discreet(s.partnerPost))
	handle(routes, call("GET /exchanges", "partner-list", "List the partner's own documents"), discreet(func(ctx context.Context, in *Paging) (List[PartnerExchange], error) {
		list := func(ctx context.Context, page exchange.Page) ([]exchange.Record, error) {
			return s.Store.List(ctx, exchange.Filter{Kind: exchange.KindDocument, Partner: partnerOf(ctx)}, page)
		}
		return pageOf(ctx, in, list, showToPartner, (*exchange.Record).ID)
	}))
	handle(routes, call("GET /exchanges/{id}", "partner-get", "Read one of them"), discreet(func(ctx context.Context, in *ByID) (PartnerExchange, error) {
		record, err := s.ownDocument(ctx, in)
		return showToPartner(&record), err
	}))
	handleRaw(routes, giving(call("GET /exchanges/{id}/response", "partner-response", "Its response, or 202 while there is none"), "*/*"), discreet(func(ctx context.Context, in *ByID) (*partnerReply, error) {
		record, err := s.ownDocument(ctx, in)
		if gateway := s.Catalog.Plan().Gateways[record.Document.Gateway]; err == nil && gateway != nil && gateway.API != nil && gateway.API.RespondWith != "" {
			return s.respond(ctx, gateway.API, Accepted{ID: in.ID}, 0)
		}
		return nil, cmp.Or[error](err, huma.Error404NotFound("this gateway gives no response"))
	}))
}

// discreet keeps the store's errors, which may name its host and user, from outsiders.
func discreet[In, Out any](handler func(context.Context, *In) (Out, error)) func(context.Context, *In) (Out, error) {
	return func(ctx context.Context, in *In) (Out, error) {
		out, err := handler(ctx, in)
		if err == nil {
			return out, nil
		}
		err = asProblem(err)
		if problem, _ := errors.AsType[huma.StatusError](err); problem.GetStatus() == http.StatusServiceUnavailable {
			err = huma.Error503ServiceUnavailable("try again later")
		}
		return out, err
	}
}

func (s *Server) ownDocument(ctx context.Context, in *ByID) (exchange.Record, error) {
	record, err := s.find(ctx, in)
	if err == nil && (record.Delivery != nil || record.Document.Partner != partnerOf(ctx)) {
		return exchange.Record{}, fmt.Errorf("exchange %s: %w", in.ID, exchange.ErrNotFound)
	}
	return record, err
}

func (s *Server) partnerPost(ctx context.Context, in *partnerPostInput) (*partnerReply, error) {
	plan, partner := s.Catalog.Plan(), partnerOf(ctx)
	gateway := plan.Gateways[in.Name]
	// One answer for both, so that a partner learns nothing of the others' gateways.
	if gateway == nil || gateway.API == nil || !slices.Contains(gateway.API.Partners, partner) {
		return nil, huma.Error404NotFound("there is no such gateway for this key")
	}
	if gateway.Paused {
		return nil, huma.Error503ServiceUnavailable("paused")
	}
	if limit := gateway.API.RateLimit; !s.limiter(gateway.API, partner).Allow() {
		wait := fmt.Sprint(math.Ceil(limit.Spacing().Seconds()))
		return nil, huma.ErrorWithHeaders(huma.Error429TooManyRequests(fmt.Sprintf("the limit is %d posts in %s", limit.Count, limit.Per)), http.Header{"Retry-After": {wait}})
	}
	message, err := in.message(min(cmp.Or(int(gateway.API.MaxBodySize), math.MaxInt), s.Intake.MaxBody()))
	if err != nil {
		return nil, err
	}
	accepted, err := s.accept(ctx, s.Intake.FromPartner(plan, gateway, partner, message))
	if err != nil {
		return nil, err
	}
	if accepted.Status == exchange.Invalid {
		return nil, huma.ErrorWithHeaders(huma.Error422UnprocessableEntity(accepted.Error), http.Header{"Location": {PartnerPrefix + "/exchanges/" + accepted.ID}})
	}
	return s.respond(ctx, gateway.API, accepted, gateway.API.Timeout.Std())
}

func (s *Server) limiter(gateway *catalog.APIGateway, partner string) *rate.Limiter {
	key := [3]any{gateway.Name, partner, gateway.RateLimit}
	limiter, known := s.limiters.Load(key)
	if !known {
		limiter, _ = s.limiters.LoadOrStore(key, rate.NewLimiter(rate.Every(gateway.RateLimit.Spacing()), gateway.RateLimit.Count))
	}
	return limiter.(*rate.Limiter)
}

// respond waits for the gateway's subscription by asking the store, since any node may run it.
func (s *Server) respond(ctx context.Context, gateway *catalog.APIGateway, accepted Accepted, patience time.Duration) (*partnerReply, error) {
	body, _ := json.Marshal(accepted)
	reply := &partnerReply{http.StatusAccepted, "application/json", sandbox, PartnerPrefix + "/exchanges/" + accepted.ID, body}
	filter := exchange.Filter{Journey: ByID{accepted.ID}.id(), Subscription: gateway.RespondWith}
	deadline, looks := time.Now().Add(patience), backoff.Curve{Initial: time.Millisecond, Max: 100 * time.Millisecond}
	for look := 1; gateway.RespondWith != ""; look++ {
		// Asked first: once nothing is pending, what follows is final.
		pending, err := s.Store.Count(ctx, exchange.Filter{Journey: filter.Journey, Status: exchange.Pending})
		latest, otherErr := s.Store.List(ctx, filter, exchange.Page{Limit: 100})
		// A run for another partner is theirs; one after publishAs is for nobody in particular.
		latest = slices.DeleteFunc(latest, func(r exchange.Record) bool { return r.Delivery.Partner != "" && r.Delivery.Partner != partnerOf(ctx) })
		switch {
		case err != nil || otherErr != nil:
			return reply, nil //nolint:nilerr // the document is stored, which is what 202 says
		case len(latest) > 0 && latest[0].Delivery.Status == exchange.Succeeded:
			return s.withResponse(ctx, reply, latest[0]), nil
		case len(latest) > 0 && latest[0].Delivery.Failure != nil:
			return nil, huma.Error502BadGateway("the document is stored as " + accepted.ID + ", but processing it failed")
		case pending == 0 || time.Now().After(deadline) || !looks.Wait(ctx, look):
			return reply, nil
		}
	}
	return reply, nil
}

func (s *Server) withResponse(ctx context.Context, reply *partnerReply, record exchange.Record) *partnerReply {
	file, load := record.Delivery.Response, s.Store.Response
	if file == nil {
		file, load = record.Delivery.Output, s.Store.Output
	}
	if body, err := load(ctx, record); err == nil {
		reply.Status, reply.ContentType, reply.Body = http.StatusOK, cmp.Or(file.ContentType, downloadType), body
	}
	return reply
}
