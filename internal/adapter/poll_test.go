package adapter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestScheduleKeepsLocalTimeAndSkipsNoDay(t *testing.T) {
	poll := Poll{Cursor: "id", Schedule: "30 2 * * *", TimeZone: "Europe/Berlin"}
	require.Empty(t, poll.Check())
	at := time.Date(2027, 3, 26, 12, 0, 0, 0, time.UTC)
	for _, want := range []string{"03-27 01:30", "03-28 01:30", "03-29 00:30"} {
		at = poll.Next(at)
		require.Equal(t, want, at.UTC().Format("01-02 15:04"))
	}
}

func TestPollProblemsNameTheirField(t *testing.T) {
	for field, poll := range map[string]Poll{
		"":         {Cursor: "id", MarkDone: "DELETE"},
		"lateness": {MarkDone: "DELETE", Lateness: 1},
		"every":    {Cursor: "id", Every: 1, Schedule: "@daily"},
		"timeZone": {Cursor: "id", Schedule: "@daily", TimeZone: "Berlin"},
		"schedule": {Cursor: "id", Schedule: "0 0 30 2 *"},
	} {
		problems := poll.Check()
		require.Len(t, problems, 1)
		require.Equal(t, field, problems[0].Path)
	}
}
