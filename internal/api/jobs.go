package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/auth"
	"bitween/internal/exchange"
)

// Job is one action on the exchanges that matched a search when it was counted.
type Job struct {
	ID        string                    `json:"id"`
	Action    exchange.Action           `json:"action" enum:"retry,replay,dismiss"`
	Query     string                    `json:"query" doc:"The filters that it was counted by."`
	State     string                    `json:"state" enum:"waiting,running,finished,cancelled" doc:"A job is waiting until it is started, and again after a trial."`
	CreatedAt time.Time                 `json:"createdAt"`
	Count     int64                     `json:"count"`
	Done      int64                     `json:"done"`
	Results   map[exchange.Status]int64 `json:"results,omitempty" doc:"The statuses of the exchanges that it has made. Not in a list."`
}

func showJob(j *exchange.Job) Job {
	state := "waiting"
	switch {
	case j.Cancelled:
		state = "cancelled"
	case j.Done == j.Total:
		state = "finished"
	case j.Done < j.Allowed:
		state = "running"
	}
	return Job{j.ID.String(), j.Action, j.Description, state, j.ID.Time(), j.Total, j.Done, j.Results}
}

type countJobInput struct {
	Search
	Upload
	Action string `query:"action" required:"true" enum:"retry,replay,dismiss"`
}

type startJobInput struct {
	ByID
	Trial int64 `query:"trial" minimum:"1" doc:"Do only so many more, then wait."`
}

func (s *Server) registerJobs(routes huma.API) {
	handle(routes, withStatus(needs(auth.Operator, call("POST /jobs", "count-job", "Count what a bulk action would touch; it starts only when told to")), http.StatusCreated), s.countJob)
	handle(routes, call("GET /jobs", "list-jobs", "List bulk jobs, newest first"), func(ctx context.Context, in *Paging) (List[Job], error) {
		return pageOf(ctx, in, s.Store.ListJobs, showJob, func(j *exchange.Job) exchange.ID { return j.ID })
	})
	handle(routes, call("GET /jobs/{id}", "get-job", "A job's progress"), func(ctx context.Context, in *ByID) (Job, error) { return s.job(ctx, in.id(), nil) })
	handle(routes, s.action("POST /jobs/{id}/start", "start-job", "Start a job, or a trial of it"), func(ctx context.Context, in *startJobInput) (Job, error) {
		return s.job(ctx, in.id(), s.Store.AllowJob(ctx, in.id(), cmp.Or(in.Trial, math.MaxInt32)))
	})
	handle(routes, s.action("POST /jobs/{id}/cancel", "cancel-job", "Stop a job for good"), func(ctx context.Context, in *ByID) (Job, error) {
		return s.job(ctx, in.id(), s.Store.CancelJob(ctx, in.id()))
	})
}

func (s *Server) countJob(ctx context.Context, in *countJobInput) (Job, error) {
	filter, err := in.filter()
	if err != nil {
		return Job{}, err
	}
	query := in.request.URL.Query()
	maps.DeleteFunc(query, func(name string, values []string) bool { return name == "action" || values[0] == "" })
	id, err := s.Store.CountJob(ctx, exchange.Action(in.Action), filter, query.Encode())
	if err != nil {
		return Job{}, err
	}
	return s.job(ctx, id, nil)
}

// job shows a job after a change of it, which may have failed.
func (s *Server) job(ctx context.Context, id exchange.ID, changeErr error) (Job, error) {
	job, err := s.Store.GetJob(ctx, id)
	if err = cmp.Or(err, changeErr); err != nil {
		return Job{}, fmt.Errorf("job %s: %w", id, err)
	}
	auditDetail(ctx, "action", job.Action)
	auditDetail(ctx, "query", job.Description)
	auditDetail(ctx, "count", job.Allowed)
	return showJob(&job), nil
}
