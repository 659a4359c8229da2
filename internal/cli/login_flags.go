package cli

import (
	"errors"
	"net/url"
	"strings"

	"bitween/internal/api"
)

// loginFlags are serve's flags for browsers.
type loginFlags struct {
	PublicURL   string `placeholder:"URL" help:"The hub's address as browsers see it, for links and logins."`
	BehindProxy bool   `help:"Take a login's address from X-Forwarded-For."`
}

func (f *loginFlags) options() (options api.LoginOptions, err error) {
	options.BehindProxy = f.BehindProxy
	options.PublicURL, err = originOf(f.PublicURL)
	return options, err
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
