package catalog

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// The actions of a Change.
const (
	Create = "create"
	Update = "update"
	Delete = "delete"
)

// Change is what an Edit does to one resource.
type Change struct {
	Action string `json:"action" enum:"create,update,delete"`
	Kind   string `json:"kind" doc:"The resource's list in a file, such as dataSources."`
	Name   string `json:"name"`
	Diff   string `json:"diff" doc:"The resource's lines, each after +, - or a space. Secrets are hidden."`
}

func (c *Catalog) describe(ref Ref, old, current Resource) Change {
	change := Change{Action: Update, Kind: ref.Kind.Section, Name: ref.Name}
	if old == nil {
		change.Action = Create
	} else if current == nil {
		change.Action = Delete
	}
	const wholeResource = 1000
	from, to := asListItem(c.Redact(old)), asListItem(c.Redact(current))
	unified, _ := udiff.ToUnified("", "", from, udiff.Lines(from, to), wholeResource)
	for line := range strings.Lines(unified) {
		if !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, "+++") && !strings.HasPrefix(line, "@@") {
			change.Diff += line
		}
	}
	if change.Diff == "" {
		change.Diff = "    (a hidden secret changes)\n"
	}
	return change
}
