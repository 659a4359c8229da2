package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"bitween/internal/adapter"
	"bitween/internal/audit"
	"bitween/internal/secret"
)

// ErrKeyRotated refuses what needs the secret key while a node still has the old one.
var ErrKeyRotated = errors.New("the secret key has been rotated")

// KeyStore is a Store whose secret key can change.
type KeyStore interface {
	Store
	// ReplaceKey changes the key and all that is sealed with it, or nothing. It
	// returns ErrStale unless the store is still at revision.
	ReplaceKey(ctx context.Context, revision int64, keyID string, resealed []StoredResource, trail audit.Entry) error
}

// RotateKey encrypts every secret with another key.
func RotateKey(ctx context.Context, store KeyStore, from, to *secret.Box) error {
	stored, revision, err := store.LoadResources(ctx)
	if err != nil {
		return err
	}
	stored = slices.DeleteFunc(stored, func(r StoredResource) bool { return r.Sealed == nil })
	for i, resource := range stored {
		whole, err := from.Open(resource.label(), resource.Sealed)
		if err != nil {
			return fmt.Errorf("%s: %w", resource.label(), err)
		}
		stored[i].Sealed = to.Seal(resource.label(), whole)
	}
	return store.ReplaceKey(ctx, revision, to.ID(), stored, audit.Entry{Action: "rotate", Target: "secret-key"})
}

// ResetKey does without the old key: it takes each resource that has secrets from tree.
func ResetKey(ctx context.Context, store KeyStore, tree map[string]any, to *secret.Box, adapters adapter.Registry) error {
	stored, revision, err := store.LoadResources(ctx)
	if err != nil {
		return err
	}
	c := &Catalog{box: to, adapters: adapters}
	given, problems := Parse(tree)
	for i, old := range stored {
		switch ref := (Ref{kindOfSection(old.Section), old.Name}); {
		case old.Sealed == nil:
		case given[ref] == nil:
			problems.Add(ref.Path(), "has secrets, so the file must give it again; it is stored as %s", old.Definition)
		default:
			resource, stillHidden := restore(given[ref], nil, adapters)
			problems.Nest("", stillHidden)
			if wasPaused(old) {
				resource = withPause(resource, true)
			}
			stored[i] = c.seal(resource, old.File)
		}
	}
	if err := problems.Err(); err != nil {
		return err
	}
	if _, err := c.planOf(stored); err != nil {
		return err
	}
	return store.ReplaceKey(ctx, revision, to.ID(), stored, audit.Entry{Action: "reset", Target: "secret-key"})
}

func wasPaused(stored StoredResource) bool {
	fields, _ := decodeTree(stored.Definition)
	return fields["paused"] == true
}
