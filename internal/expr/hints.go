package expr

import (
	"fmt"
	"regexp"
	"strings"
)

var unquotedXMLName = regexp.MustCompile(`\.(@[\w:]+|[A-Za-z_]\w*:[A-Za-z_]\w*)`)

// quotingHint is for a source that does not parse.
func quotingHint(source string) string {
	if name := unquotedXMLName.FindStringSubmatch(source); name != nil {
		return fmt.Sprintf("; a name with @ or : needs quotes, as in .%q", name[1])
	}
	return ""
}

// withHint is for a source that parses but does not compile.
func withHint(err error, source string) error {
	if name, ok := strings.CutPrefix(err.Error(), "function not defined: "); ok && strings.HasSuffix(name, "/0") {
		name = strings.TrimSuffix(name, "/0")
		if field := regexp.MustCompile(`\.([\w-]+-` + regexp.QuoteMeta(name) + `[\w-]*)`).FindStringSubmatch(source); field != nil {
			return fmt.Errorf("%s reads as a subtraction; write .%q for a field with a hyphen", field[0], field[1])
		}
		return fmt.Errorf("%s is not a jq function; write .%s for a field or %q for text", name, name, name)
	}
	if strings.HasPrefix(err.Error(), "variable not defined") {
		return fmt.Errorf("%w; the variables are $headers, $exchange and $partner", err)
	}
	return err
}
