package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bitween/internal/audit"
	"bitween/internal/spec"
)

var (
	ErrNotFound = errors.New("does not exist")
	ErrExists   = errors.New("already exists")
	// ErrInUse refuses to delete what something else still needs.
	ErrInUse = errors.New("cannot be deleted")
	// ErrChanged refuses an edit of a resource that is not as its editor last saw it.
	ErrChanged = errors.New("has changed since it was read")
)

// Edit is a change to the configuration, made whole or not at all.
type Edit struct {
	// Tree has the resources to create or replace, as Parse takes them.
	Tree map[string]any
	// File is where Tree comes from, if that is a file.
	File   string
	Delete []Ref
	// Prune deletes every resource that Tree does not have.
	Prune  bool
	DryRun bool
	// Pause pauses or resumes resources, and leaves the rest of them alone.
	Pause map[Ref]bool
	// KeepPauses leaves paused what Tree does not mention pausing.
	KeepPauses bool
	// IfVersion makes the edit depend on what Version gave for these resources.
	// The empty version is that of one that does not exist.
	IfVersion map[Ref]string
}

// Apply makes an edit and returns what it changed. An invalid one fails with spec.Problems.
func (c *Catalog) Apply(ctx context.Context, edit Edit) ([]Change, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		if err := c.catchUp(ctx); err != nil {
			return nil, err
		}
		if changes, err := c.tryApply(ctx, edit); !errors.Is(err, ErrStale) {
			return changes, err
		}
	}
}

// Preview returns the Plan that an edit would lead to.
func (c *Catalog) Preview(edit Edit) (*Plan, error) { return c.planAfter(c.Plan().Config, edit) }

func (c *Catalog) tryApply(ctx context.Context, edit Edit) ([]Change, error) {
	before := c.Plan().Config
	if err := c.checkPreconditions(before, edit); err != nil {
		return nil, err
	}
	plan, err := c.planAfter(before, edit)
	if err != nil {
		return nil, err
	}
	if err := checkSessionsKept(c.Plan(), plan); err != nil {
		return nil, err
	}
	changes := []Change{}
	var put, remove []StoredResource
	var trail []audit.Entry
	both := maps.Clone(before)
	maps.Copy(both, plan.Config)
	for _, ref := range both.Refs() {
		old, current := before[ref], plan.Config[ref]
		switch {
		case old == current:
			if plan.Origins[ref] != c.Plan().Origins[ref] {
				put = append(put, c.seal(current, plan.Origins[ref]))
			}
			continue
		case current != nil:
			put = append(put, c.seal(current, plan.Origins[ref]))
		default:
			if err := c.checkNothingOwed(ctx, ref); err != nil {
				return nil, err
			}
			remove = append(remove, StoredResource{Section: ref.Kind.Section, Name: ref.Name})
		}
		changes = append(changes, c.describe(ref, old, current))
		trail = append(trail, c.auditEntry(edit, ref, old, current))
	}
	if edit.DryRun || len(put)+len(remove) == 0 {
		return changes, nil
	}
	// A client that hangs up must not leave the store ahead of the Plan.
	if err := c.store.SaveResources(context.WithoutCancel(ctx), c.revision, put, remove, trail...); err != nil {
		return nil, err
	}
	c.adopt(plan, c.revision+1)
	return changes, nil
}

func (c *Catalog) checkPreconditions(before Config, edit Edit) error {
	for _, ref := range slices.AppendSeq(slices.Clone(edit.Delete), maps.Keys(edit.Pause)) {
		if before[ref] == nil {
			return fmt.Errorf("%s %w", ref, ErrNotFound)
		}
	}
	for ref, version := range edit.IfVersion {
		if version == "" && before[ref] != nil {
			return fmt.Errorf("%s %w", ref, ErrExists)
		}
		if version != "" && (before[ref] == nil || version != "*" && c.Version(before[ref]) != version) {
			return fmt.Errorf("%s %w", ref, ErrChanged)
		}
	}
	return nil
}

// planAfter keeps the very resources that the edit leaves as they are, so
// that a comparison of pointers tells what has changed.
func (c *Catalog) planAfter(before Config, edit Edit) (*Plan, error) {
	given, problems := Parse(edit.Tree)
	after := Config{}
	if !edit.Prune {
		maps.Copy(after, before)
	}
	for _, ref := range given.Refs() {
		resource, unrestored := restore(given[ref], before[ref], c.adapters)
		problems.Nest("", unrestored)
		if old := typeOfGateway(before[ref]); old != "" && old != typeOfGateway(resource) {
			problems.Add(ref.Path()+".informationType", "cannot change from %q; make a gateway with another name", old)
		}
		if edit.KeepPauses && IsPaused(before[ref]) && !mentionsPause(edit.Tree, ref) {
			resource = withPause(resource, true)
		}
		after[ref] = resource
	}
	for ref, paused := range edit.Pause {
		after[ref] = withPause(after[ref], paused)
	}
	for ref, resource := range after {
		if Same(before[ref], resource) {
			after[ref] = before[ref]
		}
	}
	for _, ref := range edit.Delete {
		delete(after, ref)
	}
	plan, found := Compile(after, c.adapters)
	if len(given) == 0 && len(edit.Delete) == 1 && len(found) > 0 {
		return nil, fmt.Errorf("%s %w: it is used by %s", edit.Delete[0], ErrInUse, strings.Join(pathsOf(found), ", "))
	}
	plan.Origins = map[Ref]string{}
	for ref := range after {
		plan.Origins[ref] = c.Plan().Origins[ref]
		// Saving a resource as it is leaves it its file's.
		if given[ref] != nil && (edit.File != "" || after[ref] != before[ref]) {
			plan.Origins[ref] = edit.File
		}
	}
	problems.Nest("", found)
	return plan, problems.Err()
}

func typeOfGateway(resource Resource) string {
	switch gateway := resource.(type) {
	case *BusGateway:
		return gateway.InformationType
	case *APIGateway:
		return gateway.InformationType
	}
	return ""
}

func pathsOf(problems spec.Problems) (paths []string) {
	for _, problem := range problems {
		paths = append(paths, problem.Path)
	}
	return paths
}

func (c *Catalog) checkNothingOwed(ctx context.Context, ref Ref) error {
	if ref.Kind != Subscriptions {
		return nil
	}
	owed, err := c.store.CountOwed(ctx, ref.Name)
	if err == nil && owed > 0 {
		return fmt.Errorf("%s %w: it has pending deliveries (%d)", ref, ErrInUse, owed)
	}
	return err
}

// Same reports whether two resources, either of which may be nil, are defined alike.
func Same(a, b Resource) bool {
	return a == b || a != nil && b != nil && bytes.Equal(definition(a), definition(b))
}

// Version changes whenever a resource does, and gives nothing away about its secrets.
func (c *Catalog) Version(resource Resource) string {
	return c.box.Fingerprint(definition(resource))
}
