package catalog

import (
	"maps"
	"slices"
	"strings"
)

// checkChains refuses a loop that every document would go round. One with a
// condition in it may be meant; the pipeline caps those.
func (c *compiler) checkChains() {
	const onPath, cleared = 1, 2
	state := map[string]int{}
	var visit func(path []string)
	visit = func(path []string) {
		name := path[len(path)-1]
		state[name] = onPath
		target := c.plan.Subscriptions[name]
		for _, step := range c.certainSteps(target) {
			switch state[step.subscription] {
			case onPath:
				loop := slices.Concat(path[slices.Index(path, step.subscription):], []string{step.subscription})
				c.report(target, step.field, "makes a loop: %s", strings.Join(loop, " → "))
			case 0:
				visit(append(slices.Clone(path), step.subscription))
			}
		}
		state[name] = cleared
	}
	for _, name := range slices.Sorted(maps.Keys(c.plan.Subscriptions)) {
		if state[name] == 0 {
			visit([]string{name})
		}
	}
}

type step struct{ field, subscription string }

func (c *compiler) certainSteps(from *Target) (steps []step) {
	if c.plan.Subscriptions[from.Next] != nil {
		steps = append(steps, step{"next", from.Next})
	}
	if published := c.plan.Types[from.PublishAs]; published != nil {
		for _, candidate := range published.Bus.Candidates {
			if c.plan.Subscriptions[candidate.Subscription] != nil && slices.ContainsFunc(candidate.Conditions, Condition.alwaysHolds) {
				steps = append(steps, step{"publishAs", candidate.Subscription})
			}
		}
	}
	return steps
}

func (c Condition) alwaysHolds() bool {
	if c.When == nil {
		return true
	}
	source, _ := c.When.MarshalText()
	return strings.TrimSpace(string(source)) == "true"
}
