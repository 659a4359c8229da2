package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/audit"
	"bitween/internal/auth"
	"bitween/internal/exchange"
)

// AuditEntry is one change, and who made it.
type AuditEntry struct {
	ID     string    `json:"id"`
	At     time.Time `json:"at"`
	Actor  string    `json:"actor" doc:"An account's name, token:NAME, serve:config or oidc:claims."`
	Action string    `json:"action"`
	Target string    `json:"target" doc:"Its path in this API, such as data-sources/shop."`
	Before string    `json:"before,omitempty" doc:"YAML, without secrets."`
	After  string    `json:"after,omitempty" doc:"YAML, without secrets."`
}

func showAuditEntry(e *audit.Entry) AuditEntry {
	return AuditEntry{e.ID.String(), e.ID.Time(), e.Actor, e.Action, e.Target, e.Before, e.After}
}

func (s *Server) registerAudit(routes huma.API) {
	handle(routes, call("GET /audit", "list-audit", "List changes and actions, newest first"), func(ctx context.Context, in *Paging) (List[AuditEntry], error) {
		return pageOf(ctx, in, s.Store.ListAudit, showAuditEntry, func(e *audit.Entry) exchange.ID { return e.ID })
	})
}

// action is an audited call that an operator may make.
func (s *Server) action(route, id, summary string) huma.Operation {
	return s.audited(needs(auth.Operator, call(route, id, summary)))
}

type auditKey struct{}

// audited records a call that succeeds, before its reply ends: POST /jobs/7/start
// as start of jobs/7. The store itself audits the configuration, accounts and tokens.
func (s *Server) audited(operation huma.Operation) huma.Operation {
	operation.Middlewares = append(operation.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		entry := &audit.Entry{Action: "delete", Target: strings.TrimPrefix(ctx.URL().Path, Prefix+"/")}
		if ctx.Method() != http.MethodDelete {
			entry.Action, entry.Target = path.Base(entry.Target), path.Dir(entry.Target)
		}
		ctx = huma.WithValue(ctx, auditKey{}, entry)
		if next(ctx); ctx.Status() >= http.StatusBadRequest {
			return
		}
		// It is done, whether or not the client is still there.
		if err := s.Store.Audit(context.WithoutCancel(ctx.Context()), *entry); err != nil {
			slog.Error("an action is missing from the audit trail", "actor", auth.CallerOf(ctx.Context()).Name, "action", entry.Action, "target", entry.Target, "error", err)
		}
	})
	return operation
}

// auditEntryOf is nil unless the call is audited.
func auditEntryOf(ctx context.Context) *audit.Entry {
	entry, _ := ctx.Value(auditKey{}).(*audit.Entry)
	return entry
}

// auditDetail adds a line to the call's entry, if it has one.
func auditDetail(ctx context.Context, name string, value any) {
	if entry := auditEntryOf(ctx); entry != nil {
		entry.After += fmt.Sprintf("%s: %#v\n", name, value)
	}
}
