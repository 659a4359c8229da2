package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/catalog"
)

// Applied is what an apply changed or, on a dry run, would change.
type Applied struct {
	Changes []catalog.Change `json:"changes" nullable:"false"`
}

type applyInput struct {
	Upload
	DryRun bool   `query:"dryRun" doc:"Only say what would change."`
	File   string `query:"file" maxLength:"255" doc:"The name of the file that the body comes from."`
	Prune  bool   `query:"prune" doc:"Delete the resources that the body does not have."`
}

type exportReply struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (s *Server) registerConfiguration(routes huma.API) {
	whole := &huma.Schema{Type: huma.TypeObject, Description: "A configuration file, as JSON."}
	handle(routes, taking(call("POST /apply", "apply", "Apply a configuration, all or nothing"), "application/json", whole), s.apply)
	handleRaw(routes, giving(call("GET /export", "export", "The configuration as a file, with its secrets hidden"), "application/yaml"), s.export)
}

type exportInput struct {
	JSON bool `query:"json" doc:"As JSON rather than YAML."`
}

func (s *Server) export(_ context.Context, in *exportInput) (*exportReply, error) {
	if in.JSON {
		return &exportReply{"application/json", []byte(s.Catalog.ExportJSON())}, nil
	}
	return &exportReply{"application/yaml", []byte(s.Catalog.Export())}, nil
}

func (s *Server) apply(ctx context.Context, in *applyInput) (Applied, error) {
	tree, err := in.readTree()
	if err != nil {
		return Applied{}, err
	}
	if delete(tree, catalog.TestsSection); in.Prune && len(tree) == 0 {
		return Applied{}, huma.Error422UnprocessableEntity("pruning with an empty file would delete everything; if that is meant, write informationTypes: []")
	}
	changes, err := s.Catalog.Apply(ctx, catalog.Edit{Tree: tree, File: in.File, Prune: in.Prune, DryRun: in.DryRun})
	return Applied{changes}, err
}
