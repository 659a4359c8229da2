package spec

import (
	"regexp"
	"slices"
	"strings"

	"bitween/internal/expr"
)

// urlParts is a URL cut around its secrets. net/url will not do here: the URL
// may hold interpolations, and has to be put together again to the letter.
type urlParts struct {
	scheme, credentials, host string
	path                      []segment
	query                     []parameter
	// opener stands before the parameters, and separator between them.
	opener, separator string
}

// parameter is "name=" and a value, or a value alone.
type parameter struct{ name, value string }

var urlShape = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9+.-]*://)?([^/?#]*@)?([^/?#]*)([^?]*)(\??)(.*)$`)

// connectionStringShape has urlShape's groups, for name=value;name=value. Only a leading Endpoint is not secret.
var connectionStringShape = regexp.MustCompile(`(?is)^(?:(Endpoint=sb://)()([^/;@=]*)(/?)(;))?(\s*\w+\s*=.*)$`)

func splitURL(url string) urlParts {
	outline, separator := url, ";"
	at := connectionStringShape.FindStringSubmatchIndex(url)
	if at == nil {
		outline, separator = withoutExpressions(url), "&"
		at = urlShape.FindStringSubmatchIndex(outline)
	} else if at[2] < 0 {
		separator = "\x00" // with no known host it is one secret, so no part of it can move to another host
	}
	group := func(n int) string { return url[max(at[2*n], 0):max(at[2*n+1], 0)] }
	parts := urlParts{scheme: group(1), credentials: group(2), host: group(3), opener: group(5), separator: separator}
	parts.path = splitPath(parts.scheme, group(4), outline[max(at[8], 0):max(at[9], 0)])
	if start := at[12]; start < len(url) {
		for pair := range strings.SplitSeq(outline[start:], separator) {
			valueStart, end := start+strings.IndexByte(pair, '=')+1, start+len(pair)
			parts.query = append(parts.query, parameter{url[start:valueStart], url[valueStart:end]})
			start = end + 1
		}
	}
	return parts
}

// withoutExpressions blanks out interpolations, whose punctuation is not the URL's.
func withoutExpressions(url string) string {
	template, err := expr.ParseTemplate(url)
	if err != nil {
		return url
	}
	var outline strings.Builder
	for _, part := range template.Parts() {
		if part.Expr != nil {
			outline.WriteString(strings.Repeat(" ", len(part.Source())))
		}
		outline.WriteString(part.Text)
	}
	return outline.String()
}

func (u urlParts) String() string {
	segments := make([]string, len(u.path))
	for i, s := range u.path {
		segments[i] = s.text
	}
	pairs := make([]string, len(u.query))
	for i, p := range u.query {
		pairs[i] = p.name + p.value
	}
	return u.scheme + u.credentials + u.host + strings.Join(segments, "/") + u.opener + strings.Join(pairs, u.separator)
}

func (u urlParts) origin() string { return strings.ToLower(u.scheme + u.host) }

func (u urlParts) redacted() urlParts {
	if u.credentials != "" {
		u.credentials = Hidden + "@"
	}
	u.path, u.query = slices.Clone(u.path), slices.Clone(u.query)
	for i, s := range u.path {
		if s.isSecret {
			u.path[i].text = Hidden
		}
	}
	for i := range u.query {
		u.query[i].value = Hidden
	}
	return u
}

func (u urlParts) hasHidden() bool {
	return u.credentials == Hidden+"@" || slices.ContainsFunc(u.path, segment.isHidden) ||
		slices.ContainsFunc(u.query, func(p parameter) bool { return p.value == Hidden })
}

// restoredFrom fills what is hidden in u from stored, if that has all of it.
func (u urlParts) restoredFrom(stored urlParts) (urlParts, bool) {
	if u.credentials == Hidden+"@" && stored.credentials != "" {
		u.credentials = stored.credentials
	}
	u.path, u.query = slices.Clone(u.path), slices.Clone(u.query)
	for i, old := range stored.path {
		if old.isSecret && i < len(u.path) && u.path[i].isHidden() {
			u.path[i] = old
		}
	}
	unused := slices.Clone(stored.query)
	for i, p := range u.query {
		if match := slices.IndexFunc(unused, func(old parameter) bool { return old.name == p.name }); match >= 0 {
			if p.value == Hidden {
				u.query[i] = unused[match]
			}
			unused = slices.Delete(unused, match, match+1)
		}
	}
	return u, u.origin() == stored.origin() && !u.hasHidden()
}
