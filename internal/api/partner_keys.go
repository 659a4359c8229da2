package api

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/catalog"
)

// PartnerKey is one of the keys with which a partner posts.
type PartnerKey struct {
	ID        string    `json:"id"`
	Hint      string    `json:"hint" doc:"The key's last characters."`
	CreatedAt time.Time `json:"createdAt"`
	Key       string    `json:"key,omitempty" doc:"Shown only when the key is made."`
}

func showKey(key *auth.PartnerKey) PartnerKey {
	return PartnerKey{ID: key.ID.String(), Hint: key.Hint, CreatedAt: key.ID.Time()}
}

type revokeKeyInput struct {
	ByName
	ByID
}

func (s *Server) registerPartnerKeys(routes huma.API) {
	handle(routes, withStatus(s.audited(call("POST /partners/{name}/keys", "add-partner-key", "Make a key, which is shown once")), http.StatusCreated), s.addKey)
	handle(routes, call("GET /partners/{name}/keys", "list-partner-keys", "List a partner's keys"), s.listKeys)
	handleRaw(routes, s.audited(call("DELETE /partners/{name}/keys/{id}", "revoke-partner-key", "Revoke a key")), func(ctx context.Context, in *revokeKeyInput) (*struct{}, error) {
		if err := s.Store.RevokePartnerKey(ctx, in.Name, in.id()); err != nil {
			return nil, fmt.Errorf("key %s: %w", in.ID, err)
		}
		return nil, nil
	})
}

func (s *Server) addKey(ctx context.Context, in *ByName) (shown PartnerKey, err error) {
	if s.Catalog.Newest(ctx).PartnerValue(in.Name) == nil {
		return shown, missing(catalog.Partners, in.Name)
	}
	secret, key := auth.NewPartnerKey()
	key.ID, err = s.Store.AddPartnerKey(ctx, in.Name, key)
	shown = showKey(&key)
	shown.Key = secret
	entry := auditEntryOf(ctx)
	entry.Action, entry.Target = "create", entry.Target+"/keys/"+shown.ID
	return shown, err
}

func (s *Server) listKeys(ctx context.Context, in *ByName) (List[PartnerKey], error) {
	if s.Catalog.Plan().PartnerValue(in.Name) == nil {
		return List[PartnerKey]{}, missing(catalog.Partners, in.Name)
	}
	keys, err := s.Store.PartnerKeys(ctx, in.Name)
	return listOf(keys, len(keys), showKey, nil), err
}
