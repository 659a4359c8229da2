package rig

import "bitween/test/servers"

// SecretKey is shared by the hubs on PostgreSQL.
const SecretKey = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="

// SharedPostgres uses the PostgreSQL that the environment names, or starts one.
func SharedPostgres(t T) string {
	url, stop, err := servers.PostgresURL(t.Context())
	Check(t, err)
	t.Cleanup(stop)
	return url
}

// NewDatabase is empty, and dropped at cleanup.
func NewDatabase(t T, server string) string {
	database, drop, err := servers.NewDatabase(t.Context(), server)
	Check(t, err)
	t.Cleanup(drop)
	return database
}

// OnPostgres makes the hub a node of a database.
func (h *Hub) OnPostgres(database, node string) *Hub {
	h.Database, h.Env = database, append(h.Env, "BITWEEN_DB="+database, "BITWEEN_NODE="+node, "BITWEEN_SECRET_KEY="+SecretKey)
	return h
}
