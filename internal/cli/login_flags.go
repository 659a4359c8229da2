package cli

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"bitween/internal/api"
	"bitween/internal/auth"
)

// loginFlags are serve's flags for browsers.
type loginFlags struct {
	PublicURL   string `placeholder:"URL" help:"The hub's address as browsers see it, for links and logins."`
	BehindProxy bool   `help:"Take a login's address from X-Forwarded-For."`

	Issuer    string               `name:"oidc-issuer" placeholder:"URL" help:"An OpenID Connect provider to log in at."`
	ClientID  string               `name:"oidc-client-id" placeholder:"ID" help:"The hub's id there. Its secret is BITWEEN_OIDC_CLIENT_SECRET."`
	Scopes    []string             `name:"oidc-scopes" placeholder:"SCOPE" help:"Scopes to ask for besides openid, email and profile."`
	RoleClaim string               `name:"oidc-role-claim" default:"groups" help:"The claim that --oidc-roles reads."`
	Roles     map[string]auth.Role `name:"oidc-roles" placeholder:"VALUE=ROLE;..." help:"The values of that claim that give a role."`
}

func (f *loginFlags) options() (options api.LoginOptions, err error) {
	options.BehindProxy = f.BehindProxy
	if options.PublicURL, err = originOf(f.PublicURL); err != nil || f.Issuer == "" && f.ClientID == "" && len(f.Roles) == 0 {
		return options, err
	}
	if f.Issuer == "" || f.ClientID == "" || f.PublicURL == "" {
		return options, errors.New("OpenID Connect needs --oidc-issuer, --oidc-client-id and --public-url")
	}
	for value, role := range f.Roles {
		if value == "" || !role.Includes(auth.Viewer) {
			return options, fmt.Errorf("--oidc-roles: write %q as VALUE=ROLE, with administrator, operator or viewer", value+"="+string(role))
		}
	}
	options.OIDC = &auth.OIDC{
		Issuer: f.Issuer, ClientID: f.ClientID, ClientSecret: os.Getenv("BITWEEN_OIDC_CLIENT_SECRET"),
		RedirectURL: options.PublicURL + api.OIDCCallback, Scopes: f.Scopes, RoleClaim: f.RoleClaim, Roles: f.Roles,
	}
	return options, nil
}

func originOf(publicURL string) (string, error) {
	if publicURL == "" {
		return "", nil
	}
	origin := strings.ToLower(strings.TrimRight(publicURL, "/"))
	if u, err := url.Parse(origin); err != nil || origin != "http://"+u.Host && origin != "https://"+u.Host {
		return "", errors.New("--public-url must be like https://bitween.example.com, with no path")
	}
	return origin, nil
}
