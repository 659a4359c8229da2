package adapter

import (
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"bitween/internal/spec"
)

// Polled is a Source that a subscription's receive reads, in place of a gateway.
type Polled interface {
	// CheckPoll says what is wrong with a Poll in this source's own language.
	CheckPoll(*Poll) spec.Problems
}

// Poll is what to ask a database for, and when.
type Poll struct {
	Query    string        `json:"query" required:"true" multiline:"true" doc:"A SELECT. Each of its rows becomes a document."`
	Cursor   string        `json:"cursor,omitempty" doc:"A column whose value rises, such as an id or a time of change. Give this or markDone."`
	MarkDone string        `json:"markDone,omitempty" multiline:"true" doc:"A statement that takes a stored row out of the query's result. In it, :name is the row's column."`
	Key      []string      `json:"key,omitempty" doc:"The columns that tell rows apart. Left out, the cursor, or the columns that markDone names."`
	Every    spec.Duration `json:"every,omitempty" min:"10ms" doc:"The time between polls. With neither this nor schedule, 1s."`
	Schedule string        `json:"schedule,omitempty" doc:"When to poll, as a cron expression such as 30 6 * * MON-FRI."`
	TimeZone string        `json:"timeZone,omitempty" doc:"The schedule's, such as Europe/Berlin. Left out, UTC."`
	Lateness spec.Duration `json:"lateness,omitempty" min:"10ms" doc:"How long rows may still appear behind the cursor. Left out, 1m, or about 1h for a time without a zone or if the database does not show its open transactions."`
}

// Check implements spec.Checker.
func (p *Poll) Check() (problems spec.Problems) {
	switch {
	case (p.Cursor == "") == (p.MarkDone == ""):
		problems.Add("", "give either cursor or markDone, so that each row is taken once")
	case p.Cursor == "" && p.Lateness != 0:
		problems.Add("lateness", "has no effect without a cursor")
	}
	switch _, err := time.LoadLocation(p.TimeZone); {
	case p.Schedule == "" && p.TimeZone != "":
		problems.Add("timeZone", "has no effect without a schedule")
	case p.Schedule == "":
	case p.Every != 0:
		problems.Add("every", "give every or schedule, not both")
	case err != nil || p.TimeZone == "Local":
		problems.Add("timeZone", "%q is not a time zone; write it like Europe/Berlin", p.TimeZone)
	case strings.Contains(p.Schedule, "TZ="):
		problems.Add("schedule", "put the time zone in timeZone")
	default:
		if _, err := cron.ParseStandard(p.Schedule); err != nil {
			problems.Add("schedule", "is not minute, hour, day, month and weekday: %s", err)
		} else if p.Next(time.Now()).IsZero() {
			problems.Add("schedule", "names a day that never comes")
		}
	}
	return problems
}

// Next is when to poll after a poll at last.
func (p *Poll) Next(last time.Time) time.Time {
	if p.Schedule == "" && p.Every == 0 {
		return last.Add(time.Second)
	} else if p.Schedule == "" {
		return last.Add(p.Every.Std())
	}
	// Check has tried both.
	zone, _ := time.LoadLocation(p.TimeZone)
	schedule, _ := cron.ParseStandard(p.Schedule)
	next := schedule.Next(last.In(zone))
	// The library passes over a time that the clocks skip, which would leave out a whole day.
	_, offset := last.In(zone).Zone()
	_, change := last.In(zone).ZoneBounds()
	if _, changed := change.Zone(); !change.IsZero() && changed > offset {
		unchanged := schedule.Next(last.In(time.FixedZone("", offset)))
		if gap := time.Duration(changed-offset) * time.Second; !unchanged.Before(change) && unchanged.Before(change.Add(gap)) && unchanged.Before(next) {
			return unchanged
		}
	}
	return next
}
