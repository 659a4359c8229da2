package test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"bitween/test/rig"
)

// killTrial is a relay through one provider, which is killed again and again.
type killTrial struct {
	count int
	// config has the information type order, and one subscription that passes each on unchanged.
	config string
	// feed puts the bodies, each with an id of its own, where the hub reads. The hub has run once, and is stopped.
	feed func(bodies []string)
	// arrived returns all that has been delivered, once the hub has nothing more to send.
	arrived func() []arrival
}

type arrival struct{ id, body string }

// run checks that each message makes one document and arrives, and that a repeat has its original's id.
func (k killTrial) run(t *testing.T, dataSource string) {
	hub := startHub(t, k.config)
	hub.AwaitState(dataSource, "connected")
	rig.Await(t, "consuming", "consuming", func() string { return string(hub.Status(dataSource).Endpoints[0].State) })
	require.Zero(t, hub.Terminate())
	bodies := make([]string, k.count)
	for n := range bodies {
		bodies[n] = fmt.Sprintf(`{"n":%d}`, n)
	}
	k.feed(bodies)

	hub.Start()
	for _, stored := range []int{1, k.count / 3, k.count * 2 / 3} {
		rig.Await(t, "progress", true, func() bool { return hub.Count("kind=document") >= stored })
		hub.Kill()
		hub.Start()
	}
	hub.AwaitCount("status=succeeded", k.count)
	require.Equal(t, k.count, hub.Count("kind=document"))
	require.Empty(t, hub.Parked())

	idOf, ids := map[string]string{}, map[string]bool{}
	for _, message := range k.arrived() {
		if first, repeat := idOf[message.body]; repeat {
			require.Equal(t, first, message.id)
		}
		idOf[message.body], ids[message.id] = message.id, true
	}
	for _, body := range bodies {
		require.NotEmpty(t, idOf[body], "%s was not delivered", body)
	}
	require.Len(t, ids, k.count)
}
