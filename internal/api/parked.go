package api

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/exchange"
)

func (s *Server) registerParked(routes huma.API) {
	handle(routes, call("GET /parked", "list-parked", "List parked messages, newest first"), s.listParked)
	handle(routes, call("GET /parked/{id}", "get-parked", "Read a parked message"), func(ctx context.Context, in *ByID) (Parked, error) {
		parked, err := s.findParked(ctx, in)
		return showParked(&parked), err
	})
	handleRaw(routes, call("GET /parked/{id}/input", "get-parked-input", "A parked message's body, byte for byte"), func(ctx context.Context, in *ByID) (*Download, error) {
		parked, err := s.findParked(ctx, in)
		return download(parked.Body), err
	})
}

func (s *Server) listParked(ctx context.Context, in *Paging) (List[Parked], error) {
	page, err := in.page()
	if err != nil {
		return List[Parked]{}, err
	}
	parked, err := s.Store.ListParked(ctx, page)
	return listOf(parked, in.Limit, showParked, func(p *exchange.Parked) string { return p.ID.String() }), err
}

func (s *Server) findParked(ctx context.Context, in *ByID) (exchange.Parked, error) {
	parked, err := s.Store.GetParked(ctx, in.id())
	if err != nil {
		err = fmt.Errorf("parked message %s: %w", in.ID, err)
	}
	return parked, err
}
