package api

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// readiness keeps its answer for a moment, since anyone may ask and asking writes to the store.
type readiness struct {
	mu      sync.Mutex
	trouble string
	until   time.Time
}

// storeTrouble is empty while messages can be stored.
func (s *Server) storeTrouble() string {
	s.readiness.mu.Lock()
	defer s.readiness.mu.Unlock()
	if time.Now().After(s.readiness.until) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		switch {
		// A full disk or a lock can stop a commit of messages and still let a small write through.
		case s.Intake.Struggles():
			s.readiness.trouble = "the store does not take messages"
		case s.Store.Ping(ctx) != nil:
			s.readiness.trouble = "the store cannot be written to"
		default:
			s.readiness.trouble = ""
		}
		s.readiness.until = time.Now().Add(time.Second)
	}
	return s.readiness.trouble
}

func (s *Server) registerHealth(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if trouble := s.storeTrouble(); trouble != "" {
			writeProblem(w, http.StatusServiceUnavailable, trouble)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}
