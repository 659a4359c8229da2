// Package trial shows what a configuration would do with a message. It runs the
// routing and mapping that a real one meets, but stores and delivers nothing.
package trial

import (
	"cmp"
	"context"
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"bitween/internal/catalog"
	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/routing"
	"bitween/internal/spec"
)

// Result is what became of a message, or of one part of it.
type Result struct {
	Status     exchange.Status     `json:"status" enum:"routed,unrouted,invalid,split"`
	Error      string              `json:"error,omitempty" doc:"Why it is invalid."`
	Notes      []string            `json:"notes,omitempty"`
	Properties exchange.Properties `json:"properties,omitempty"`
	Routes     []Match             `json:"routes,omitempty" doc:"Every route and filter that it was held against."`
	Runs       []Run               `json:"runs,omitempty" doc:"One for each subscription that would run."`
	Part       int                 `json:"part,omitempty" doc:"A part's place in its message, from 1."`
	PartCount  int                 `json:"partCount,omitempty"`
	Parts      []Result            `json:"parts,omitempty" doc:"The first 100, and the first after them that would fail."`
}

// Fails reports whether the message is invalid, or a subscription would fail on it or on a part.
func (r Result) Fails() bool {
	return r.Status == exchange.Invalid || slices.ContainsFunc(r.Parts, Result.Fails) ||
		slices.ContainsFunc(r.Runs, func(run Run) bool { return run.Error != "" })
}

// Match is the verdict of one route or filter.
type Match struct {
	Subscription string `json:"subscription"`
	Partner      string `json:"partner,omitempty"`
	Condition    string `json:"condition" doc:"Where it stands in the configuration."`
	Matches      bool   `json:"matches"`
	Error        string `json:"error,omitempty"`
}

// Run is one subscription's work.
type Run struct {
	Subscription string            `json:"subscription"`
	Partner      string            `json:"partner,omitempty"`
	Error        string            `json:"error,omitempty" doc:"Why it would fail before it is sent."`
	Output       *Output           `json:"output,omitempty" doc:"Left out if it failed, or the mapping gave no result."`
	OrderKey     string            `json:"orderKey,omitempty"`
	Settings     map[string]string `json:"settings,omitempty" doc:"The delivery's settings that interpolate, filled in. Secret ones are left out."`
}

// Output is a body.
type Output struct {
	ContentType string `json:"contentType,omitempty"`
	Size        int    `json:"size"`
	Text        string `json:"text"`
	Base64      bool   `json:"base64,omitempty" doc:"Set if the body is not UTF-8, and text holds it in base64."`
}

// MostParts is how many parts a Result shows whether or not they fail.
const MostParts = 100

// Try takes a document in by an entry.
func Try(ctx context.Context, plan *catalog.Plan, entry Entry, document exchange.Document) (Result, error) {
	inlet, err := entry.inlet(plan, &document)
	if err != nil {
		return Result{}, err
	}
	router := routing.Router{Plan: plan, NewID: exchange.NewIDs(0, 0, 0).Next}
	if document.ID.IsZero() {
		document.ID = router.NewID()
	}
	arrival := &exchange.Arrival{Document: &document}
	scopes := router.Admit(arrival, inlet)
	if document.Status != exchange.Split {
		return resultOf(plan, inlet, arrival, scopes[0]), nil
	}
	result := Result{Status: exchange.Split, PartCount: len(arrival.Parts), Notes: document.Notes}
	for i := 0; i < len(arrival.Parts) && len(result.Parts) <= MostParts && ctx.Err() == nil; i++ {
		if part := resultOf(plan, inlet, arrival.Parts[i], scopes[i]); i < MostParts || part.Fails() {
			result.Parts = append(result.Parts, part)
		}
	}
	return result, ctx.Err()
}

func resultOf(plan *catalog.Plan, inlet *catalog.Inlet, arrival *exchange.Arrival, scope *expr.Scope) Result {
	document := arrival.Document
	result := Result{Status: document.Status, Part: document.Part, Error: document.Error, Notes: document.Notes, Properties: document.Properties}
	if document.Status == exchange.Invalid {
		return result
	}
	for _, candidate := range inlet.Candidates {
		for _, condition := range candidate.Conditions {
			route := Match{Subscription: candidate.Subscription, Partner: cmp.Or(candidate.Partner, document.Partner), Condition: "none"}
			if condition.When != nil {
				route.Condition = condition.Name
			}
			_, matches, failure := catalog.Candidate{Conditions: []catalog.Condition{condition}}.Match(scope.For(plan.PartnerValue(route.Partner)))
			route.Matches = matches
			if failure != nil {
				route.Error = failure.Message
			}
			result.Routes = append(result.Routes, route)
		}
	}
	for _, work := range arrival.Work {
		run := Run{Subscription: work.Subscription, Partner: work.Partner}
		if err := run.fill(plan, scope.During(&work.Attempt).For(plan.PartnerValue(work.Partner))); err != nil {
			run.Error, run.Output = err.Error(), nil
		}
		result.Runs = append(result.Runs, run)
	}
	return result
}

func (r *Run) fill(plan *catalog.Plan, scope *expr.Scope) (err error) {
	target := plan.Subscriptions[r.Subscription]
	if scope.Attempt.Undecided {
		if _, _, failure := plan.CandidateFor(scope.Attempt, scope.Document).Match(scope); failure != nil {
			return failure
		}
	}
	if r.OrderKey, err = target.OrderKey(scope); err != nil {
		return err
	}
	file, err := target.Output(scope)
	if file == nil {
		return err
	}
	r.Output = &Output{ContentType: file.ContentType, Size: len(file.Body), Text: string(file.Body)}
	if !utf8.Valid(file.Body) {
		r.Output.Text, r.Output.Base64 = base64.StdEncoding.EncodeToString(file.Body), true
	}
	r.Settings, err = spec.Interpolate(target.Destination, scope)
	return err
}
