package store

import (
	"context"

	"bitween/internal/audit"
	"bitween/internal/auth"
	"bitween/internal/catalog"
)

var resourcesTable = table{
	name: "resources", columns: []string{"section", "name", "definition", "sealed", "file"},
	onConflict: `ON CONFLICT (section, name) DO UPDATE SET definition = excluded.definition, sealed = excluded.sealed, file = excluded.file`,
}

// leftBehind deletes what a later resource of the same name must not get.
var leftBehind = map[string]string{
	catalog.Partners.Section:      `DELETE FROM partner_keys WHERE partner = ?`,
	catalog.Subscriptions.Section: `DELETE FROM bookmarks WHERE subscription = ?`,
}

// LoadResources implements catalog.Store.
func (s *Store) LoadResources(ctx context.Context) (resources []catalog.StoredResource, revision int64, err error) {
	err = s.db.read(ctx, func(r reader) error {
		if err := scanOne(r, `SELECT config_revision FROM installation`, nil, &revision); err != nil {
			return err
		}
		if err := requireKeyInUse(r, s.run); err != nil {
			return err
		}
		var one catalog.StoredResource
		return scanEach(r, `SELECT section, name, definition, sealed, file FROM resources`, nil,
			[]any{&one.Section, &one.Name, &one.Definition, &one.Sealed, intoText(&one.File)}, func() { resources = append(resources, one) })
	})
	return resources, revision, err
}

// Revision implements catalog.Store.
func (s *Store) Revision(ctx context.Context) (revision int64, err error) {
	err = s.readOne(ctx, `SELECT config_revision FROM installation`, nil, &revision)
	return revision, err
}

// SaveResources implements catalog.Store.
func (s *Store) SaveResources(ctx context.Context, revision int64, put, remove []catalog.StoredResource, trail ...audit.Entry) error {
	return s.db.write(ctx, func(w writer) error {
		if err := nextRevision(w, revision); err != nil {
			return err
		}
		if err := s.requireOneKey(w); err != nil {
			return err
		}
		if err := s.audit(w, auth.CallerOf(ctx).Name, trail...); err != nil {
			return err
		}
		for _, resource := range remove {
			if _, err := w.exec(`DELETE FROM resources WHERE section = ? AND name = ?`, resource.Section, resource.Name); err != nil {
				return err
			}
			if statement, has := leftBehind[resource.Section]; has {
				if _, err := w.exec(statement, resource.Name); err != nil {
					return err
				}
			}
		}
		return putResources(w, put)
	})
}

// nextRevision also locks the configuration until the transaction ends.
func nextRevision(w writer, revision int64) error {
	current, err := w.exec(`UPDATE installation SET config_revision = config_revision + 1 WHERE config_revision = ?`, revision)
	if err == nil && current == 0 {
		return catalog.ErrStale
	}
	return err
}

func putResources(w writer, resources []catalog.StoredResource) error {
	var values []any
	for _, resource := range resources {
		values = append(values, resource.Section, resource.Name, string(resource.Definition), resource.Sealed, text(resource.File))
	}
	return w.insert(resourcesTable, values)
}
