package catalog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"bitween/internal/adapter"
	"bitween/internal/audit"
	"bitween/internal/batch"
	"bitween/internal/secret"
)

// Store keeps the configuration.
type Store interface {
	// LoadResources returns every resource and the revision that they make up.
	LoadResources(ctx context.Context) ([]StoredResource, int64, error)
	Revision(ctx context.Context) (int64, error)
	// SaveResources writes all or nothing. It returns ErrStale unless the store
	// is still at revision, so two edits that are each valid cannot add up to
	// an invalid whole, such as two gateways on one endpoint.
	SaveResources(ctx context.Context, revision int64, put, remove []StoredResource, trail ...audit.Entry) error
	// CountOwed counts a subscription's attempts that have not finished.
	CountOwed(ctx context.Context, subscription string) (int64, error)
}

// StoredResource is a resource as the store holds it.
type StoredResource struct {
	Section, Name string
	// Definition has its secrets hidden. Sealed, if there are any, is the whole
	// definition, encrypted.
	Definition, Sealed []byte
	File               string
}

// ErrStale means that the stored configuration changed since it was loaded.
var ErrStale = errors.New("the configuration was changed at the same time")

// Catalog holds the configuration in force, and is the only way to change it.
type Catalog struct {
	store    Store
	box      *secret.Box
	adapters adapter.Registry
	plan     atomic.Pointer[Plan]

	mu       sync.Mutex
	revision int64
	watchers []chan struct{}
}

// Load reads the stored configuration.
func Load(ctx context.Context, store Store, box *secret.Box, adapters adapter.Registry) (*Catalog, error) {
	c := &Catalog{store: store, box: box, adapters: adapters}
	return c, c.reload(ctx)
}

// Plan returns the configuration in force.
func (c *Catalog) Plan() *Plan { return c.plan.Load() }

// Adapters are those that a configuration can name.
func (c *Catalog) Adapters() adapter.Registry { return c.adapters }

// Redact returns a resource as it may be shown.
func (c *Catalog) Redact(resource Resource) Resource { return redact(resource, c.adapters) }

// Watch returns a channel that is signalled after the Plan has changed.
func (c *Catalog) Watch() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed := make(chan struct{}, 1)
	c.watchers = append(c.watchers, changed)
	return changed
}

// Refresh takes up another node's change, if the store's revision shows one.
func (c *Catalog) Refresh(ctx context.Context, revision int64) error {
	// An Apply that is under way ends with the newest configuration anyway.
	if !c.mu.TryLock() {
		return nil
	}
	defer c.mu.Unlock()
	if revision <= c.revision {
		return nil
	}
	return c.reload(ctx)
}

// Newest asks the store before it returns the Plan. If the store does not answer, the Plan in force will do.
func (c *Catalog) Newest(ctx context.Context) *Plan {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.catchUp(ctx)
	return c.Plan()
}

func (c *Catalog) catchUp(ctx context.Context) error {
	revision, err := c.store.Revision(ctx)
	if err != nil || revision == c.revision {
		return err
	}
	return c.reload(ctx)
}

func (c *Catalog) adopt(plan *Plan, revision int64) {
	c.plan.Store(plan)
	c.revision = revision
	for _, changed := range c.watchers {
		batch.Signal(changed)
	}
}

func (c *Catalog) reload(ctx context.Context) error {
	stored, revision, err := c.store.LoadResources(ctx)
	if err != nil {
		return err
	}
	plan, err := c.planOf(stored)
	if err == nil {
		c.adopt(plan, revision)
	}
	return err
}

func (c *Catalog) planOf(stored []StoredResource) (*Plan, error) {
	tree, origins := map[string]any{}, map[Ref]string{}
	for _, resource := range stored {
		fields, err := c.unseal(resource)
		if err != nil {
			return nil, fmt.Errorf("%s[%s]: %w", resource.Section, resource.Name, err)
		}
		section, _ := tree[resource.Section].([]any)
		tree[resource.Section] = append(section, fields)
		origins[Ref{kindOfSection(resource.Section), resource.Name}] = resource.File
	}
	config, problems := Parse(tree)
	plan, found := Compile(config, c.adapters)
	problems.Nest("", found)
	if len(problems) > 0 {
		return nil, errors.New("the stored configuration is not valid:\n" + problems.Error())
	}
	plan.Origins = origins
	return plan, nil
}

func (c *Catalog) seal(resource Resource, file string) StoredResource {
	ref := resource.Ref()
	stored := StoredResource{Section: ref.Kind.Section, Name: ref.Name, File: file, Definition: definition(c.Redact(resource))}
	if whole := definition(resource); string(whole) != string(stored.Definition) {
		stored.Sealed = c.box.Seal(stored.label(), whole)
	}
	return stored
}

func (c *Catalog) unseal(stored StoredResource) (map[string]any, error) {
	if stored.Sealed == nil {
		return decodeTree(stored.Definition)
	}
	whole, err := c.box.Open(stored.label(), stored.Sealed)
	if err != nil {
		return nil, err
	}
	return decodeTree(whole)
}

func (r StoredResource) label() string { return r.Section + "/" + r.Name }
