package database

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// syntax is as much of a database's SQL as it takes to find parameters and keywords.
type syntax struct {
	quote       string
	placeholder func(n int) string
	// inert matches a string, a quoted name or a comment at the start of a text.
	inert *regexp.Regexp
	// dollars says that $tag$ quotes a string.
	dollars bool
}

var (
	dollarTag = regexp.MustCompile(`^\$[\pL_]*\$`)
	// A word takes its colons along, so that neither a::int nor list[1:n] has a parameter.
	word = regexp.MustCompile(`^(?s:::|:[\pL_][\pL\pN_]*|[\pL\pN_$]+(?::[\pL\pN_]+)*|\s+|.)`)
	// The > of a named argument's => is no comparison.
	bound = regexp.MustCompile(`[^=][<>]=?\s*$`)
)

// tokens join up to the whole text.
func (s *syntax) tokens(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for text != "" {
			token := s.inert.FindString(text)
			if tag := dollarTag.FindString(text); s.dollars && tag != "" {
				inside, _, _ := strings.Cut(text[len(tag):], tag)
				token = text[:min(len(text), len(inside)+2*len(tag))]
			} else if token == "" {
				token = word.FindString(text)
			}
			if text = text[len(token):]; !yield(token) {
				return
			}
		}
	}
}

func (s *syntax) quoted(name string) string {
	return s.quote + strings.ReplaceAll(name, s.quote, s.quote+s.quote) + s.quote
}

// statement is SQL whose parameters are written :name.
type statement struct {
	// Between each two pieces stands one of names.
	pieces, names []string
	// outer are its words and signs outside all parentheses, in upper case.
	outer []string
	// takesList says that its one parameter stands as IN (:name).
	takesList bool
	// hasOwnPlaceholder says that it has a $1 or a ?, which nothing would fill.
	hasOwnPlaceholder bool
}

// parse drops a closing semicolon, so that a query can stand inside another.
func (s *syntax) parse(text string) statement {
	parsed := statement{pieces: []string{""}}
	var significant []string
	depth, ended := 0, ""
	for token := range s.tokens(text) {
		isBlank := strings.TrimSpace(token) == "" || len(token) > 1 && strings.ContainsRune("-/#", rune(token[0]))
		if token == ";" || ended != "" && isBlank {
			ended += token
			continue
		} else if ended != "" {
			parsed.outer = append(parsed.outer, ";")
		}
		parsed.pieces[len(parsed.pieces)-1] += ended
		if ended = ""; len(token) > 1 && token[0] == ':' && token != "::" {
			parsed.pieces, parsed.names = append(parsed.pieces, ""), append(parsed.names, token[1:])
		} else {
			parsed.pieces[len(parsed.pieces)-1] += token
		}
		if isBlank {
			continue
		}
		if significant = append(significant, strings.ToUpper(token)); token == "(" {
			depth++
		} else if token == ")" {
			depth--
		} else if depth == 0 {
			parsed.outer = append(parsed.outer, strings.ToUpper(token))
		}
		parsed.hasOwnPlaceholder = parsed.hasOwnPlaceholder || token == s.placeholder(1)
	}
	if len(parsed.names) == 1 {
		all, inList := strings.Join(significant, " ")+" ", "IN ( :"+strings.ToUpper(parsed.names[0])+" ) "
		parsed.takesList = strings.Contains(all, " "+inList) && !strings.Contains(all, " NOT "+inList)
	}
	return parsed
}

// text gives each parameter so many placeholders.
func (s *syntax) text(parsed statement, each int) string {
	var text strings.Builder
	for i, piece := range parsed.pieces {
		text.WriteString(piece)
		for n := 0; n < each && i < len(parsed.names); n++ {
			if n > 0 {
				text.WriteByte(',')
			}
			text.WriteString(s.placeholder(i*each + n + 1))
		}
	}
	return text.String()
}

func (s statement) has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(s.outer, word) })
}

// namesARow is false unless a parameter is more than a bound, as it is in id <= :id.
func (s statement) namesARow() bool {
	return slices.ContainsFunc(s.pieces[:len(s.names)], func(before string) bool { return !bound.MatchString(before) })
}

// givesRows is false for a statement that only counts them.
func (s statement) givesRows() bool {
	writes := []string{"INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE"}
	verb := slices.IndexFunc(s.outer, func(word string) bool { return word == "SELECT" || slices.Contains(writes, word) })
	return verb < 0 || s.outer[verb] == "SELECT" || s.has("RETURNING")
}

// problem is what is wrong with any statement.
func (s statement) problem() string {
	switch {
	case s.has(";"):
		return "must be one statement"
	case s.hasOwnPlaceholder:
		return "write its parameters as :name"
	}
	return ""
}
