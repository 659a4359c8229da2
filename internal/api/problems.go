package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/catalog"
	"bitween/internal/cluster"
	"bitween/internal/exchange"
	"bitween/internal/spec"
)

// asProblem turns an error into an RFC 9457 problem.
func asProblem(err error) error {
	if _, ok := errors.AsType[huma.StatusError](err); ok {
		return err
	}
	if problems, ok := errors.AsType[spec.Problems](err); ok {
		details := make([]error, len(problems))
		for i, problem := range problems {
			details[i] = &huma.ErrorDetail{Location: problem.Path, Message: problem.Message}
		}
		return huma.Error422UnprocessableEntity(problems.Error(), details...)
	}
	switch {
	case errors.Is(err, exchange.ErrNotFound), errors.Is(err, catalog.ErrNotFound), errors.Is(err, cluster.ErrNoSuchNode):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, exchange.ErrWrongState), errors.Is(err, catalog.ErrInUse), errors.Is(err, catalog.ErrKeyRotated):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, catalog.ErrChanged), errors.Is(err, catalog.ErrExists):
		return huma.Error412PreconditionFailed(err.Error())
	case !errors.Is(err, context.Canceled):
		slog.Error("a request failed", "error", err)
	}
	// What remains is the store's trouble.
	return huma.Error503ServiceUnavailable("try again: " + err.Error())
}

// Unavailable answers while a node is joining its cluster again.
var Unavailable = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/healthz" {
		writeProblem(w, http.StatusServiceUnavailable, "try again: this node is joining the cluster")
	}
})

func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail))
}

func refuse(w http.ResponseWriter, detail string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	writeProblem(w, http.StatusUnauthorized, detail)
}

func missing(kind *catalog.Kind, name string) error {
	return fmt.Errorf("%s %w", catalog.Ref{Kind: kind, Name: name}, catalog.ErrNotFound)
}
