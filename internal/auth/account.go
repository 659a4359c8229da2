package auth

import (
	"errors"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// Account is a person. One without a password logs in by OpenID Connect.
type Account struct {
	Name                   string
	Role                   Role
	PasswordHash           string
	CreatedAt, LastLoginAt time.Time
}

var accountName = regexp.MustCompile(`^[\pL\pN][\pL\pN._@+'~-]*$`)

// AccountName gives a name as it is stored, so that its case does not matter.
func AccountName(given string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(given))
	if !accountName.MatchString(name) || utf8.RuneCountInString(name) > 200 {
		return "", errors.New("must be an email address, or up to 200 letters, digits, dots and dashes")
	}
	return name, nil
}
