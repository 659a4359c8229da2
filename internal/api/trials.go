package api

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/spec"
	"bitween/internal/trial"
)

// Sample is what to try.
type Sample struct {
	trial.Entry
	Input       string `json:"input,omitempty" doc:"The body, as text."`
	InputBase64 string `json:"inputBase64,omitempty" doc:"Or its bytes."`
	Exchange    string `json:"exchange,omitempty" doc:"Or an exchange whose input to take. Left without an entry, it comes in as it did."`
	trial.Envelope
	Configuration map[string]any `json:"configuration,omitempty" doc:"Resources to try in place of the stored ones, as a file has them. They are not saved."`
}

func (s *Server) registerTrials(routes huma.API) {
	sample := routes.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Sample](), true, "")
	handle(routes, taking(needs(auth.Operator, call("POST /try", "try", "Show what would become of a message, storing and delivering nothing")), "application/json", sample), s.try)
}

func (s *Server) try(ctx context.Context, in *struct{ Upload }) (trial.Result, error) {
	tree, err := in.readTreeOf(maxConfiguration + 2*s.Intake.MaxBody())
	if err != nil {
		return trial.Result{}, err
	}
	var sample Sample
	if err := spec.Decode(tree, &sample).Err(); err != nil {
		return trial.Result{}, err
	}
	document, err := s.documentOf(ctx, &sample)
	if err != nil {
		return trial.Result{}, err
	}
	plan := s.Catalog.Newest(ctx)
	if sample.Configuration != nil {
		if err := requireRole(ctx, auth.Administrator, "trying a draft"); err != nil {
			return trial.Result{}, err
		}
		if plan, err = s.Catalog.Preview(catalog.Edit{Tree: sample.Configuration}); err != nil {
			return trial.Result{}, err
		}
	}
	return trial.Try(ctx, plan, sample.Entry, document)
}

func (s *Server) documentOf(ctx context.Context, sample *Sample) (document exchange.Document, err error) {
	if sample.Exchange == "" {
		body, err := base64.StdEncoding.DecodeString(sample.InputBase64)
		if err != nil {
			return document, huma.Error422UnprocessableEntity("inputBase64: " + err.Error())
		}
		if body = append(body, sample.Input...); len(body) > s.Intake.MaxBody() {
			return document, huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the input is over the limit of %s", spec.Size(s.Intake.MaxBody())))
		}
		return sample.Around(body), nil
	}
	if sample.Input+sample.InputBase64+sample.ContentType+sample.ContentEncoding != "" || len(sample.Headers) > 0 {
		return document, huma.Error422UnprocessableEntity("exchange: it has its own input, content type, content encoding and headers; leave those out")
	}
	record, err := s.find(ctx, &ByID{sample.Exchange})
	if err != nil {
		return document, err
	}
	stored := record.Document
	document = exchange.Document{ID: stored.ID, InformationType: stored.InformationType, Entry: stored.Entry, Message: stored.Message}
	// No route led to a delivery that follows another, or whose input was edited.
	if d := record.Delivery; d != nil && !d.Input.IsZero() && sample.Entry == (trial.Entry{}) {
		sample.Subscription, sample.Partner = d.Subscription, d.Partner
	}
	document.Body, err = s.Store.Input(ctx, record)
	return document, err
}
