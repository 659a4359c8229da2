package catalog

import (
	"strings"

	"bitween/internal/audit"
)

// auditEntry records what an edit does to one resource, with its secrets hidden.
func (c *Catalog) auditEntry(edit Edit, ref Ref, old, current Resource) audit.Entry {
	entry := audit.Entry{Action: Update, Target: ref.Kind.Path + "/" + ref.Name, Before: c.shown(old), After: c.shown(current)}
	switch paused, pausing := edit.Pause[ref]; {
	case old == nil:
		entry.Action = Create
	case current == nil:
		entry.Action = Delete
	case paused:
		entry.Action = "pause"
	case pausing:
		entry.Action = "resume"
	case entry.Before == entry.After:
		entry.After += "# a hidden secret changed\n"
	}
	return entry
}

// shown is a resource as YAML of its own, and not as an item of a file's list.
func (c *Catalog) shown(resource Resource) string {
	var yaml strings.Builder
	for line := range strings.Lines(asListItem(c.Redact(resource))) {
		yaml.WriteString(line[min(len("  - "), len(line)-1):])
	}
	return yaml.String()
}
