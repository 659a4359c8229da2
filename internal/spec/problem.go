package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is one thing wrong with a configuration.
type Problem struct {
	// Path is the field, such as subscriptions[to-warehouse].delivery.adapter.
	Path    string
	Message string
}

// Problems is everything wrong with a configuration, at most one for each field.
type Problems []Problem

// Add records a problem, unless the field or one around it already has one.
func (p *Problems) Add(path, format string, args ...any) {
	if !slices.ContainsFunc(*p, func(known Problem) bool { return Within(path, known.Path) }) {
		*p = append(*p, Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
}

// Nest records problems whose paths start at the field prefix.
func (p *Problems) Nest(prefix string, inner Problems) {
	for _, problem := range inner {
		p.Add(Join(prefix, problem.Path), "%s", problem.Message)
	}
}

// Err is nil when there are no problems.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

func (p Problems) Error() string {
	lines := make([]string, len(p))
	for i, problem := range p {
		lines[i] = problem.String()
	}
	return strings.Join(lines, "\n")
}

func (p Problem) String() string {
	if p.Path == "" {
		return p.Message
	}
	return p.Path + ": " + p.Message
}

// Join makes the path of a field inside another.
func Join(outer, inner string) string {
	if outer == "" || inner == "" || inner[0] == '[' {
		return outer + inner
	}
	return outer + "." + inner
}

// Within reports whether path is the field outer or lies inside it.
func Within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Suggest names the choice that given was probably meant to be, or lists the choices.
func Suggest(given string, choices []string) string {
	const mostListed = 20
	best, bestDistance := "", len(given)/3+2
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(strings.ToLower(given), strings.ToLower(choice)); d < bestDistance {
			best, bestDistance = choice, d
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0:
		return "none is defined"
	case len(choices) > mostListed:
		return "use one of " + strings.Join(choices[:mostListed], ", ") + ", ..."
	}
	return "use one of " + strings.Join(choices, ", ")
}
