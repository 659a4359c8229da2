package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/spec"
)

// Token lets a program use the API.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      auth.Role `json:"role" enum:"administrator,operator,viewer"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	Token     string    `json:"token,omitempty" doc:"Shown only when it is made."`
}

func showToken(t *auth.Token) Token {
	return Token{ID: t.ID.String(), Name: t.Name, Role: t.Role, CreatedBy: t.CreatedBy, CreatedAt: t.ID.Time(), ExpiresAt: t.ExpiresAt}
}

// NewToken asks for a token.
type NewToken struct {
	Name      string    `json:"name" minLength:"1" maxLength:"100" doc:"What it is for. The audit trail shows it."`
	Role      auth.Role `json:"role" enum:"administrator,operator,viewer"`
	ExpiresIn string    `json:"expiresIn" example:"90d"`
}

func (s *Server) registerTokens(routes huma.API) {
	handle(routes, needs(auth.Administrator, call("GET /tokens", "list-tokens", "List API tokens, newest first")), func(ctx context.Context, _ *struct{}) (List[Token], error) {
		tokens, err := s.Store.Tokens(ctx)
		return listOf(tokens, len(tokens), showToken, nil), err
	})
	handle(routes, withStatus(call("POST /tokens", "create-token", "Make an API token, which is shown once"), http.StatusCreated), s.createToken)
	handleRaw(routes, call("DELETE /tokens/{id}", "revoke-token", "Revoke an API token"), func(ctx context.Context, in *ByID) (*struct{}, error) {
		if err := s.Store.RevokeToken(ctx, in.id()); err != nil {
			return nil, fmt.Errorf("token %s: %w", in.ID, err)
		}
		return nil, nil
	})
}

func (s *Server) createToken(ctx context.Context, in *struct{ Body NewToken }) (Token, error) {
	const longestLife = 3650 * 24 * time.Hour
	var life spec.Duration
	if err := life.UnmarshalText([]byte(in.Body.ExpiresIn)); err != nil || life <= 0 || time.Duration(life) > longestLife {
		return Token{}, invalid("expiresIn", "must be a time such as 12h or 90d, up to 3650d")
	}
	if "token:"+in.Body.Name == auth.AdminToken.Name {
		return Token{}, invalid("name", "is what the audit trail calls the hub's own token; choose another")
	}
	secret, token := auth.NewToken(in.Body.Name, in.Body.Role, time.Duration(life))
	err := s.Store.AddToken(ctx, &token)
	shown := showToken(&token)
	shown.Token = secret
	return shown, err
}
