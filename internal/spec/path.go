package spec

import (
	"regexp"
	"slices"
	"strings"
)

// segment is what a URL's path has between slashes.
type segment struct {
	text     string
	isSecret bool
}

var (
	longRun         = regexp.MustCompile(`[\w-]{20,}`)
	digitThenLetter = regexp.MustCompile(`\d[A-Za-z]`)
	capitalLetter   = regexp.MustCompile(`[A-Z]`)
	smallLetter     = regexp.MustCompile(`[a-z]`)
)

// splitPath cuts path where its outline has a slash. Only a web address can have its secret there, as a webhook's does.
func splitPath(scheme, path, outline string) (segments []segment) {
	isWeb := strings.HasPrefix(strings.ToLower(scheme), "http")
	for part := range strings.SplitSeq(outline, "/") {
		isSecret := isWeb && (part == Hidden || slices.ContainsFunc(longRun.FindAllString(part, -1), looksRandom))
		segments = append(segments, segment{path[:len(part)], isSecret})
		path = strings.TrimPrefix(path[len(part):], "/")
	}
	return segments
}

// looksRandom tells a token from words, which have digits only at their ends and are mostly in one case.
func looksRandom(run string) bool {
	fillsAQuarter := func(letter *regexp.Regexp) bool { return 4*len(letter.FindAllString(run, -1)) >= len(run) }
	return digitThenLetter.MatchString(run) || fillsAQuarter(capitalLetter) && fillsAQuarter(smallLetter)
}

func (s segment) isHidden() bool { return s.isSecret && s.text == Hidden }
