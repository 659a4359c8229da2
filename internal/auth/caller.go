package auth

import (
	"context"
	"slices"
)

// Role is what a caller may do. Each includes the ones before it.
type Role string

const (
	Viewer        Role = "viewer"
	Operator      Role = "operator"
	Administrator Role = "administrator"
)

var roles = []Role{Viewer, Operator, Administrator}

// Includes is false if either is no role.
func (r Role) Includes(needed Role) bool {
	rank := slices.Index(roles, needed)
	return rank >= 0 && slices.Index(roles, r) >= rank
}

// Caller is who a request is from.
type Caller struct {
	// Name is an account's, or else has a colon, which no account's has.
	Name string
	Role Role
	// Session is the hash of an account's session, and nil for a token.
	Session []byte
}

var (
	// AdminToken is whoever has the token that Admin admits.
	AdminToken = &Caller{Name: "token:admin", Role: Administrator}
	// ConfigFile is `serve --config`.
	ConfigFile = &Caller{Name: "serve:config", Role: Administrator}
)

// Provider is who, in the audit trail, gives and takes a role by a claim.
const Provider = "oidc:claims"

type callerKey struct{}

// As makes caller the one who does what is done with the context.
func As(ctx context.Context, caller *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf has no role if nobody is logged in.
func CallerOf(ctx context.Context) Caller {
	if caller, _ := ctx.Value(callerKey{}).(*Caller); caller != nil {
		return *caller
	}
	return Caller{}
}
