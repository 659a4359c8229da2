package format

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

var (
	pathStep  = regexp.MustCompile(`^(?:\.([\pL_][\pL\pN_:-]*)|\.("(?:[^"\\]|\\.)*")|\.?\[("(?:[^"\\]|\\.)*")\])`)
	plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// parsePath reads the names of a jq path such as .a."b c"["d"]. The empty path has none.
func parsePath(source string) (names []string, ok bool) {
	for source != "" {
		step := pathStep.FindStringSubmatch(source)
		if step == nil {
			return nil, false
		}
		name := step[1]
		if name == "" && json.Unmarshal([]byte(step[2]+step[3]), &name) != nil {
			return nil, false
		}
		names, source = append(names, name), source[len(step[0]):]
	}
	return names, true
}

func showPath(names []string) string {
	var path strings.Builder
	for _, name := range names {
		path.WriteString(PathStep(name))
	}
	return cmp.Or(path.String(), ".")
}

// PathStep writes a field as an expression would: .sku or ."unit cost".
func PathStep(name string) string {
	if plainName.MatchString(name) {
		return "." + name
	}
	return "." + strconv.Quote(name)
}
