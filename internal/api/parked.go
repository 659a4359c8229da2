package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/exchange"
	"bitween/internal/spec"
)

func (s *Server) registerParked(routes huma.API) {
	handle(routes, call("GET /parked", "list-parked", "List parked messages, newest first"), s.listParked)
	handle(routes, call("GET /parked/{id}", "get-parked", "Read a parked message"), func(ctx context.Context, in *ByID) (Parked, error) {
		parked, err := s.findParked(ctx, in)
		return showParked(&parked), err
	})
	handleRaw(routes, giving(call("GET /parked/{id}/input", "get-parked-input", "A parked message's body, byte for byte"), downloadType), func(ctx context.Context, in *ByID) (*Download, error) {
		parked, err := s.findParked(ctx, in)
		return download(parked.Body), err
	})
	handle(routes, withStatus(s.action("POST /parked/{id}/send", "send-parked", "Send a parked message into a gateway"), http.StatusAccepted), s.sendParked)
	handleRaw(routes, s.audited(call("DELETE /parked/{id}", "delete-parked", "Delete a parked message for good")), func(ctx context.Context, in *ByID) (*struct{}, error) {
		return nil, aboutParked(in, s.Store.DeleteParked(ctx, in.id()))
	})
}

type sendParkedInput struct {
	ByID
	Gateway string `query:"gateway" doc:"Left out, the gateway that reads the endpoint that it came from."`
}

func (s *Server) sendParked(ctx context.Context, in *sendParkedInput) (Accepted, error) {
	parked, err := s.findParked(ctx, &in.ByID)
	if err != nil {
		return Accepted{}, err
	}
	plan := s.Catalog.Plan()
	gateway := plan.Gateways[in.Gateway]
	if in.Gateway == "" {
		gateway = cmp.Or(plan.GatewayAt(parked.DataSource, parked.Endpoint), plan.Gateways[parked.Gateway])
	}
	if gateway == nil {
		return Accepted{}, huma.Error422UnprocessableEntity("gateway: name the gateway to send it into; " + spec.Suggest(in.Gateway, slices.Sorted(maps.Keys(plan.Gateways))))
	}
	return s.accept(ctx, s.Intake.FromParked(&parked, plan, gateway))
}

func (s *Server) listParked(ctx context.Context, in *Paging) (List[Parked], error) {
	return pageOf(ctx, in, s.Store.ListParked, showParked, func(p *exchange.Parked) exchange.ID { return p.ID })
}

func (s *Server) findParked(ctx context.Context, in *ByID) (exchange.Parked, error) {
	parked, err := s.Store.GetParked(ctx, in.id(), true)
	return parked, aboutParked(in, err)
}

func aboutParked(in *ByID, err error) error {
	if err != nil {
		return fmt.Errorf("parked message %s: %w", in.ID, err)
	}
	return nil
}
