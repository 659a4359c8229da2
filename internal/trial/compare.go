package trial

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/itchyny/gojq"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/format"
	"bitween/internal/spec"
)

// comparison gathers the differences between an Expectation and a Result.
type comparison struct {
	file        *catalog.File
	differences spec.Problems
}

func (c *comparison) differ(path, format string, args ...any) {
	c.differences = append(c.differences, spec.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (c *comparison) compare(path string, want *Expectation, got Result) {
	switch wantsInvalid := want.Error != "" || want.Status == exchange.Invalid; {
	case got.Status == exchange.Invalid && !wantsInvalid:
		c.differ(path, "the document is invalid: %s", got.Error)
		return
	case cmp.Or(want.Status, got.Status) != got.Status, wantsInvalid && got.Status != exchange.Invalid:
		c.differ(path+".status", "the document is %s", got.Status)
	case !strings.Contains(got.Error, want.Error):
		c.differ(path+".error", "the error is: %s", got.Error)
	}
	if wantsNoParts := want.Parts != nil && len(want.Parts) == 0; len(got.Notes) > 0 && !wantsNoParts {
		c.differ(path, "%s", strings.Join(got.Notes, "; "))
	}
	for _, name := range sortedKeys(want.Properties) {
		if !slices.Equal(want.Properties[name], got.Properties[name]) {
			c.differ(path+".properties."+name, "it is %q", got.Properties[name])
		}
	}
	c.compareRuns(path, want, got.Runs)
	if want.Parts != nil && len(want.Parts) != got.PartCount {
		c.differ(path+".parts", "there are %d parts, not %d", got.PartCount, len(want.Parts))
		return
	}
	for i, part := range got.Parts {
		wantOfPart := &Expectation{}
		if want.Parts != nil {
			wantOfPart = &want.Parts[i]
		}
		c.compare(fmt.Sprintf("%s.parts[%d]", path, part.Part-1), wantOfPart, part)
	}
}

func (r Run) isCalled(name string) bool {
	return name == r.Subscription || name == r.Subscription+"/"+r.Partner
}

// Label is the subscription, with the partner that it runs for.
func (r Run) Label() string { return strings.TrimSuffix(r.Subscription+"/"+r.Partner, "/") }

func (c *comparison) compareRuns(path string, want *Expectation, runs []Run) {
	var labels []string
	agree := len(want.Subscriptions) == len(runs)
	for _, run := range runs {
		labels = append(labels, run.Label())
		agree = agree && slices.ContainsFunc(want.Subscriptions, run.isCalled)
		if run.Error != "" && !slices.ContainsFunc(sortedKeys(want.Errors), run.isCalled) {
			c.differ(path, "%s fails: %s", run.Label(), run.Error)
		}
	}
	for _, name := range want.Subscriptions {
		agree = agree && slices.ContainsFunc(runs, func(r Run) bool { return r.isCalled(name) })
	}
	running := "[" + strings.Join(labels, ", ") + "]"
	if want.Subscriptions != nil && !agree {
		c.differ(path+".subscriptions", "those that run are %s", running)
	}
	// each calls check with every run that a field has an entry for.
	each := func(field string, names []string, check func(path, name string, run Run)) {
		for _, name := range names {
			if !slices.ContainsFunc(runs, func(r Run) bool { return r.isCalled(name) }) {
				c.differ(path+field+name, "it does not run; those that do are %s", running)
			}
			for _, run := range runs {
				if run.isCalled(name) && (run.Error == "" || field == ".errors.") {
					check(path+field+name, name, run)
				}
			}
		}
	}
	each(".errors.", sortedKeys(want.Errors), func(path, name string, run Run) {
		if run.Error == "" || !strings.Contains(run.Error, want.Errors[name]) {
			c.differ(path, "the error is: %s", cmp.Or(run.Error, "none"))
		}
	})
	each(".outputs.", sortedKeys(want.Outputs), func(path, name string, run Run) { c.compareOutput(path, want.Outputs[name], run.Output) })
	each(".outputFiles.", sortedKeys(want.OutputFiles), func(path, name string, run Run) {
		if body, err := c.file.ReadBeside(want.OutputFiles[name]); err != nil {
			c.differ(path, "%s", err)
		} else if run.Output != nil && run.Output.Base64 {
			c.compareOutput(path, base64.StdEncoding.EncodeToString(body), run.Output)
		} else {
			c.compareOutput(path, string(body), run.Output)
		}
	})
	each(".settings.", sortedKeys(want.Settings), func(path, name string, run Run) {
		for _, setting := range sortedKeys(want.Settings[name]) {
			if got, shown := run.Settings[setting]; !shown {
				c.differ(path+"."+setting, "that setting does not interpolate, or is secret")
			} else if got != want.Settings[name][setting] {
				c.differ(path+"."+setting, "it is %q", got)
			}
		}
	})
}

func (c *comparison) compareOutput(path string, want any, got *Output) {
	switch {
	case got == nil && want == nil:
		return
	case got == nil:
		c.differ(path, "the mapping gives no result")
		return
	}
	wantText, isText := want.(string)
	if !isText || strings.Contains(got.ContentType, "json") && !json.Valid([]byte(wantText)) {
		encoded, _ := gojq.Marshal(want)
		wantText = string(encoded)
	}
	if from, to := Readable(wantText), Readable(got.Text); from != to || want == nil {
		diff := strings.TrimSuffix(udiff.Unified("expected", "actual", from, to), "\n")
		c.differ(path, "the output differs:\n    %s", strings.ReplaceAll(cmp.Or(diff, "it is null"), "\n", "\n    "))
	}
}

var betweenTags = regexp.MustCompile(`>\s*<`)

// Readable lays a body out in lines, alike for two that differ only in layout.
func Readable(text string) string {
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	if value, err := (format.Reading{}).Reader().Decode(&exchange.Message{Body: []byte(text)}); err == nil {
		sorted, _ := gojq.Marshal(value)
		var indented bytes.Buffer
		text = string(sorted)
		if !isDeeperThan(value, deepestIndented) && json.Indent(&indented, sorted, "", "  ") == nil {
			text = indented.String()
		}
	} else if strings.HasPrefix(text, "<") {
		text = betweenTags.ReplaceAllString(text, ">\n<")
	}
	return text + "\n"
}

// deepestIndented keeps indentation, which costs the depth on every line, from making gigabytes of a small body.
const deepestIndented = 32

func isDeeperThan(value any, levels int) bool {
	var children []any
	switch v := value.(type) {
	case []any:
		children = v
	case map[string]any:
		children = slices.Collect(maps.Values(v))
	}
	return slices.ContainsFunc(children, func(child any) bool { return levels == 0 || isDeeperThan(child, levels-1) })
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
