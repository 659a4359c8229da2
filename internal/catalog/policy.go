package catalog

import (
	"cmp"
	"encoding/json"
	"math"
	"time"

	"bitween/internal/exchange"
	"bitween/internal/expr"
	"bitween/internal/spec"
)

// RetryPolicy decides whether and when a delivery that did not succeed is tried again.
type RetryPolicy struct {
	Name  string `json:"name" required:"true" doc:"A name of letters, digits, '.', '_' and '-'."`
	Rules []Rule `json:"rules" required:"true" doc:"The first rule that matches a failure decides. If none does, there is no retry."`
}

// Rule is one of a policy's.
type Rule struct {
	When     *expr.Expr `json:"when,omitempty" doc:"A condition on {kind, message, status, body, attempt}. Left out, every failure matches."`
	Attempts int        `json:"attempts" required:"true" min:"1" max:"10000" doc:"The most attempts in all, the first included."`
	Delay    *Delay     `json:"delay,omitempty" doc:"One duration, a list whose last entry repeats, or {initial, factor, max}. Left out, from 1s, doubling up to 1h."`
	Jitter   int        `json:"jitter" required:"false" default:"20" min:"0" max:"100" doc:"How far a delay may vary either way, in percent."`
}

// Delay is a list of durations, or a curve.
type Delay struct {
	listed []spec.Duration
	curve  *curve
}

type curve struct {
	Initial spec.Duration `json:"initial" default:"1s" min:"1ms"`
	Factor  float64       `json:"factor" default:"2"`
	Max     spec.Duration `json:"max" default:"1h" max:"365d"`
}

func (c *curve) Check() (problems spec.Problems) {
	if !(c.Factor >= 1 && c.Factor <= 1000) {
		problems.Add("factor", "must be between 1 and 1000")
	}
	if c.Max < c.Initial {
		problems.Add("max", "must be at least initial")
	}
	return problems
}

// DecodeValue implements spec.ValueDecoder.
func (d *Delay) DecodeValue(value any) (problems spec.Problems) {
	if _, isCurve := value.(map[string]any); isCurve {
		return spec.Decode(value, &d.curve)
	}
	problems = spec.Decode(value, &d.listed)
	if len(d.listed) == 0 {
		problems.Add("", "needs at least one duration")
	}
	return problems
}

// MarshalJSON writes the form that was given.
func (d Delay) MarshalJSON() ([]byte, error) {
	switch {
	case d.curve != nil:
		return json.Marshal(d.curve)
	case len(d.listed) == 1:
		return json.Marshal(d.listed[0])
	}
	return json.Marshal(d.listed)
}

var standardDelay = &Delay{curve: &curve{spec.Duration(time.Second), 2, spec.Duration(time.Hour)}}

func (d *Delay) after(attempt int) time.Duration {
	if c := d.curve; c != nil {
		return time.Duration(min(float64(c.Initial)*math.Pow(c.Factor, float64(attempt-1)), float64(c.Max)))
	}
	return d.listed[min(attempt, len(d.listed))-1].Std()
}

// NoRetries is the retryPolicy that turns automatic retries off.
const NoRetries = "none"

// builtInPolicy lasts about a day: twelve doublings take just over an hour, and 23 hourly tries follow.
var builtInPolicy = func() *RetryPolicy {
	mayPass, err := expr.Compile(`.kind != "expression" and .kind != "configuration" and .kind != "rejected"`)
	if err != nil {
		panic(err)
	}
	return &RetryPolicy{Rules: []Rule{{When: mayPass, Attempts: 36, Jitter: 20}}}
}()

// Decision is what a policy does with one failure.
type Decision struct {
	// Rule is the index of the rule that matched, or -1.
	Rule  int
	Retry bool
	// Delay is before jitter, and Earliest and Latest are its bounds.
	Delay, Earliest, Latest time.Duration
}

const (
	longestRetryAfter = 24 * time.Hour
	longestBodySeen   = 64 << 10
)

// Decide judges the failure of a chain's nth attempt. A rule whose condition fails does not match.
func (p *RetryPolicy) Decide(failure *exchange.Failure, response []byte, attempt int) Decision {
	facts := map[string]any{"kind": string(failure.Kind), "message": failure.Message, "body": string(response[:min(len(response), longestBodySeen)]), "attempt": attempt}
	if failure.Status != 0 {
		facts["status"] = failure.Status
	}
	for i, rule := range p.Rules {
		if rule.When != nil {
			if holds, _ := rule.When.Holds(expr.ScopeOfValue(facts)); !holds {
				continue
			}
		}
		if attempt >= rule.Attempts {
			return Decision{Rule: i}
		}
		delay, asked := cmp.Or(rule.Delay, standardDelay).after(attempt), min(failure.RetryAfter, longestRetryAfter)
		spread := delay / 100 * time.Duration(rule.Jitter)
		return Decision{Rule: i, Retry: true, Delay: max(delay, asked), Earliest: max(delay-spread, asked), Latest: max(delay+spread, asked)}
	}
	return Decision{Rule: -1}
}
