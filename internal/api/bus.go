package api

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/backoff"
	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/intake"
)

// Accepted is the answer to a document that is on disk.
type Accepted struct {
	ID        string          `json:"id" doc:"The document's id; for a duplicate, the original's."`
	Duplicate bool            `json:"duplicate,omitempty"`
	Status    exchange.Status `json:"status,omitempty" enum:"routed,unrouted,invalid,split" doc:"Left out for a duplicate."`
	Parts     int             `json:"parts,omitempty" doc:"How many documents it was split into."`
	Error     string          `json:"error,omitempty" doc:"Why the document is invalid."`
}

// Posted is embedded in the input of a call that takes a document.
type Posted struct {
	Upload
	Key           string `header:"Idempotency-Key" maxLength:"1000" doc:"The dedupe key. It lasts 30 days."`
	CorrelationID string `header:"X-Correlation-Id" maxLength:"1000"`
}

func (p *Posted) message(limit int) (exchange.Message, error) {
	body, err := p.read(limit)
	return exchange.Message{MessageID: p.Key, CorrelationID: p.CorrelationID, Envelope: envelopeOf(p.request.Header), Body: body}, err
}

type postInput struct {
	Posted
	InformationType string `path:"informationType"`
}

func (s *Server) registerBus(routes huma.API) {
	operation := withStatus(call("POST /bus/{informationType}", "post-document", "Put a document on the internal bus"), http.StatusAccepted)
	handle(routes, taking(operation, "*/*", rawBytes), s.post)
}

func (s *Server) post(ctx context.Context, in *postInput) (Accepted, error) {
	message, err := in.message(s.Intake.MaxBody())
	if err != nil {
		return Accepted{}, err
	}
	plan := s.Catalog.Plan()
	if plan.Types[in.InformationType] == nil { // perhaps just made, on another node
		plan = s.Catalog.Newest(ctx)
	}
	if plan.Types[in.InformationType] == nil {
		return Accepted{}, missing(catalog.InformationTypes, in.InformationType)
	}
	return s.accept(ctx, s.Intake.FromBus(plan, plan.Types[in.InformationType], message))
}

func (s *Server) accept(ctx context.Context, item *intake.Item) (Accepted, error) {
	if err := s.commit(ctx, item); err != nil {
		return Accepted{}, err
	}
	switch original := item.Verdict.Original.String(); item.Verdict.Fate {
	case exchange.Conflict:
		return Accepted{}, huma.Error409Conflict("this Idempotency-Key was used for another body, in document " + original)
	case exchange.WasParked:
		return Accepted{}, huma.Error409Conflict(fmt.Sprintf("it is parked again, as %s: %s", item.Document.ID, item.Verdict.Detail))
	case exchange.Gone:
		return Accepted{}, huma.Error404NotFound("it has just been sent or deleted")
	case exchange.Duplicate:
		return Accepted{ID: original, Duplicate: true}, nil
	}
	return Accepted{ID: item.Document.ID.String(), Status: item.Document.Status, Parts: len(item.Parts), Error: item.Document.Error}, nil
}

// commit rides out a blip of the store, and learns whether a commit that seemed to fail had landed.
func (s *Server) commit(ctx context.Context, item *intake.Item) error {
	const tries = 3
	for try := 1; ; try++ {
		if err := s.Intake.Commit(ctx, item); err == nil || try == tries || !backoff.Store.Wait(ctx, try) {
			return err
		}
	}
}

// notTheProducers matches the headers that belong to HTTP itself or to a proxy, and any that may hold a credential.
var notTheProducers = regexp.MustCompile(`^(accept|content-|sec-|x-forwarded-|x-real-ip|x-correlation-id$|forwarded$|via$|user-agent$|connection$|keep-alive$|te$|upgrade$|expect$|origin$|referer$|cache-control$|pragma$|idempotency-key$)` +
	`|auth|token|secret|passw|credential|cookie|session|signature|jwt|oidc|assertion|(api|access|subscription|functions|private)-?key`)

func envelopeOf(header http.Header) exchange.Envelope {
	envelope := exchange.Envelope{ContentType: header.Get("Content-Type"), ContentEncoding: header.Get("Content-Encoding")}
	for name, values := range header {
		switch name {
		case "Authorization", "Content-Type", "Content-Length", "User-Agent", "Accept-Encoding", "Idempotency-Key":
			// Nearly every request has these, and the pattern costs more than the rest of this function.
		default:
			if name = strings.ToLower(name); !notTheProducers.MatchString(name) {
				envelope.Headers.Set(name, strings.Join(values, ", "))
			}
		}
	}
	return envelope
}
