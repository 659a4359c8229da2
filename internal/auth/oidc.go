package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// OIDC logs people in at an OpenID Connect provider, by the code flow.
type OIDC struct {
	Issuer, ClientID, ClientSecret, RedirectURL string
	// Scopes are asked for besides openid, email and profile.
	Scopes []string
	// Roles maps values of RoleClaim to roles.
	RoleClaim string
	Roles     map[string]Role

	// provider is found at the first login, so that its outage cannot keep the hub from starting.
	provider atomic.Pointer[oidc.Provider]
}

// Attempt ties the provider's answer to the browser that asked.
type Attempt struct{ State, Nonce, Verifier string }

// Identity is whom the provider vouches for.
type Identity struct {
	// Subject is the same at every login, and never another person's.
	Subject string
	// Email is empty unless the provider has verified it.
	Email string
	// Name is for an account that Role makes.
	Name string
	// Role is what the claims map to, if anything.
	Role Role
}

var providerClient = &http.Client{Timeout: 10 * time.Second}

func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	if o.provider.Load() == nil {
		found, err := oidc.NewProvider(oidc.ClientContext(ctx, providerClient), o.Issuer)
		if err != nil {
			return nil, nil, err
		}
		o.provider.Store(found)
	}
	provider := o.provider.Load()
	return provider, &oauth2.Config{
		ClientID: o.ClientID, ClientSecret: o.ClientSecret, RedirectURL: o.RedirectURL, Endpoint: provider.Endpoint(),
		Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, o.Scopes...),
	}, nil
}

// Start returns where to send the browser, and what it must bring back.
func (o *OIDC) Start(ctx context.Context) (string, Attempt, error) {
	_, config, err := o.discover(ctx)
	if err != nil {
		return "", Attempt{}, err
	}
	a := Attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	return config.AuthCodeURL(a.State, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)), a, nil
}

// Finish redeems the code that came back with the attempt's State.
func (o *OIDC) Finish(ctx context.Context, attempt Attempt, code string) (Identity, error) {
	provider, config, err := o.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, providerClient)
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Identity{}, err
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, signed)
	if err != nil {
		return Identity{}, err
	}
	if token.Nonce != attempt.Nonce || token.Subject == "" {
		return Identity{}, errors.New("the ID token is not for this login")
	}
	var claims, more map[string]any
	if err := token.Claims(&claims); err != nil {
		return Identity{}, err
	}
	// Some providers give the email address and the groups only when asked.
	lacking := claims["email_verified"] == nil || len(o.Roles) > 0 && claims[o.RoleClaim] == nil
	if lacking && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return Identity{}, err
		}
		if info.Subject != token.Subject || info.Claims(&more) != nil {
			return Identity{}, errors.New("the user info is not of this login")
		}
	}
	return o.identify(token.Issuer+" "+token.Subject, claims, more), nil
}

func (o *OIDC) identify(subject string, sources ...map[string]any) Identity {
	who, label := Identity{Subject: subject}, ""
	for _, claims := range sources {
		email := nameIn(claims["email"])
		if verified := claims["email_verified"]; verified == true || verified == "true" {
			who.Email = cmp.Or(who.Email, email)
		}
		label = cmp.Or(label, nameIn(claims["preferred_username"]), email)
		values, isList := claims[o.RoleClaim].([]any)
		if !isList {
			values = []any{claims[o.RoleClaim]}
		}
		for _, value := range values {
			if text, _ := value.(string); o.Roles[text] != "" && !who.Role.Includes(o.Roles[text]) {
				who.Role = o.Roles[text]
			}
		}
	}
	// The suffix keeps a name that people choose for themselves from passing for another's.
	who.Name = cmp.Or(who.Email, fmt.Sprintf("%.150s~%x", cmp.Or(label, "user"), HashOf(subject)[:4]))
	return who
}

// nameIn takes ASCII only, since folding the case of other letters can make two addresses one.
func nameIn(claim any) string {
	text, _ := claim.(string)
	if len(text) != len([]rune(text)) {
		return ""
	}
	name, _ := AccountName(text)
	return name
}
