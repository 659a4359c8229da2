package api

import (
	"context"
	"fmt"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/catalog"
	"bitween/internal/supervisor"
)

func (s *Server) registerSources(routes huma.API) {
	handle(routes, call("GET /data-sources/{name}/status", "get-data-source-status", "How a data source is doing"), s.sourceStatus)
}

func (s *Server) sourceStatus(_ context.Context, in *ByName) (supervisor.SourceStatus, error) {
	status, found := s.Supervisor.Status(in.Name)
	if !found {
		return status, fmt.Errorf("%s %w", catalog.Ref{Kind: catalog.DataSources, Name: in.Name}, catalog.ErrNotFound)
	}
	return status, nil
}
