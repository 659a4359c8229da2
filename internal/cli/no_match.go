package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bitween/internal/api"
	"bitween/internal/catalog"
)

// explainNoMatch keeps a mistyped name from passing for a missing order. Such a search is no error,
// since the history outlives what was configured. These are only notes, so one that cannot be fetched is left out.
func (f *filters) explainNoMatch(c *client, t *terminal) {
	if f.Subscription+f.Gateway+f.DataSource != "" {
		if o, err := fetch[api.Overview](c, t, get("/overview")); err == nil {
			noteUnknown(t, "subscription", f.Subscription, namesOf(o.Subscriptions, func(s api.SubscriptionOverview) string { return s.Name }))
			noteUnknown(t, "gateway", f.Gateway, namesOf(o.Gateways, func(g api.GatewayOverview) string { return g.Name }))
			noteUnknown(t, "data source", f.DataSource, namesOf(o.Sources, func(s api.SourceOverview) string { return s.Name }))
		}
	}
	if f.Type != "" || len(f.Property) > 0 {
		f.noteUnknownInTypes(c, t)
	}
	if f.Query != "" || len(f.Property) > 0 {
		fmt.Fprintln(t.err, "A message that was parked or could not be read has no properties; see bitween attention.")
	}
}

func (f *filters) noteUnknownInTypes(c *client, t *terminal) {
	type informationType struct {
		Name     string            `json:"name"`
		Promoted map[string]string `json:"promoted"`
	}
	types, err := fetch[api.List[informationType]](c, t, paging{Limit: 1000}.of("/information-types"))
	if err != nil || types.Next != nil {
		return
	}
	names, promoted := []string{catalog.AlertType}, []string{}
	for _, one := range types.Items {
		names, promoted = append(names, one.Name), slices.AppendSeq(promoted, maps.Keys(one.Promoted))
	}
	noteUnknown(t, "information type", f.Type, names)
	for _, property := range f.Property {
		name, _, _ := strings.Cut(property, ":")
		noteUnknown(t, "promoted property", name, promoted)
	}
}

func namesOf[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func noteUnknown(t *terminal, noun, name string, known []string) {
	const mostShown = 20
	if name == "" || slices.Contains(known, name) {
		return
	}
	note := fmt.Sprintf("No %s is named %q.", noun, name)
	if known = slices.Compact(slices.Sorted(slices.Values(known))); len(known) > 0 && len(known) <= mostShown {
		note += " The hub has: " + strings.Join(known, ", ") + "."
	}
	fmt.Fprintln(t.err, printable(note, ""))
}
