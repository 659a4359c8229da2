package soak

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"bitween/internal/adapter"
	"bitween/internal/api"
	"bitween/internal/exchange"
	"bitween/test/rig"
)

// history is what the store and the destinations say of each message, by its number.
type history struct {
	documents map[int][]exchange.Status
	parked    map[int]bool
	// succeeded has the message ids of recorded deliveries, and arrived those that a destination got.
	succeeded, arrived map[route][]string
	failed             int
}

type route struct {
	n            int
	subscription string
}

// numberIn gives -1 for text that is not one of ours.
func numberIn(format, text string) int {
	n := -1
	_, _ = fmt.Sscanf(text, format, &n)
	return n
}

func eachListed[T any](hub *rig.Hub, path string, visit func(T)) {
	for cursor := new(""); cursor != nil; {
		page := rig.Fetch[api.List[T]](hub, "GET "+path+"?limit=1000&cursor="+*cursor, "")
		for _, item := range page.Items {
			visit(item)
		}
		cursor = page.Next
	}
}

func (w *world) history() history {
	h := history{documents: map[int][]exchange.Status{}, parked: map[int]bool{}, succeeded: map[route][]string{}, arrived: map[route][]string{}}
	hub := w.nodes[0].Hub
	eachListed(hub, "/exchanges", func(e api.Exchange) {
		promoted, _ := e.Properties["n"].(string)
		n := numberIn("%d", cmp.Or(promoted, e.MessageID))
		switch to := (route{n, e.Subscription}); {
		case e.Kind == exchange.KindDocument:
			h.documents[n] = append(h.documents[n], e.Status)
		case e.Status == exchange.Succeeded:
			h.succeeded[to] = append(h.succeeded[to], e.MessageID)
		default:
			h.failed++
		}
	})
	eachListed(hub, "/parked", func(p api.Parked) { h.parked[numberIn("%d", p.MessageID)] = true })
	arrive := func(subscription, body, id string) {
		to := route{numberIn(`{"n":%d}`, body), subscription}
		h.arrived[to] = append(h.arrived[to], id)
	}
	for _, message := range w.broker.Take(w.out, w.broker.Depth(w.out)) {
		arrive("to-rabbitmq", string(message.Body), message.MessageId)
	}
	for _, message := range w.aws.Take(w.sqsOut, w.aws.Held(w.sqsOut)) {
		arrive("to-sqs", *message.Body, *message.MessageAttributes[adapter.MessageIDHeader].StringValue)
	}
	return h
}

// check is given a history in which the sources' queues are empty and nothing is pending.
func check(count int, h history) (broken []string, summary string) {
	cases := map[string][]int{}
	require := func(holds bool, n int, otherwise string) {
		if !holds {
			cases[otherwise] = append(cases[otherwise], n)
		}
	}
	routes, repeats, ids := 0, 0, map[string]bool{}
	for n := range count {
		documents := h.documents[n]
		require(len(documents) > 0, n, "promise 1: acknowledged, but never stored")
		require(len(documents) < 2, n, "promise 2: stored twice")
		require(h.parked[n] == conflicts(n), n, "promise 5: parked wrongly, or thrown away unseen")
		require(slices.Contains(documents, exchange.Invalid) == (isInvalid(n) && len(documents) > 0), n, "promise 5: wrongly valid or invalid")
		for subscription, matches := range map[string]bool{"to-rabbitmq": true, "to-sqs": n%sqsOutEvery == 0} {
			succeeded, arrived := h.succeeded[route{n, subscription}], h.arrived[route{n, subscription}]
			if !matches || isInvalid(n) || len(documents) == 0 {
				continue
			}
			routes, repeats = routes+1, repeats+max(len(arrived)-1, 0)
			require(len(succeeded) == 1, n, "promise 3: not exactly one delivery succeeded")
			for _, id := range succeeded {
				require(!ids[id], n, "promise 4: sent under another message's id")
				ids[id] = true
			}
			require(len(arrived) > 0, n, "promise 4: never arrived")
			require(!slices.ContainsFunc(arrived, func(id string) bool { return !slices.Contains(succeeded, id) }), n, "promise 4: arrived under another id")
		}
	}
	require(len(h.documents) <= count && len(h.arrived) <= routes, -1, "something appeared that nobody sent, or arrived where it did not match")
	for _, what := range slices.Sorted(maps.Keys(cases)) {
		broken = append(broken, fmt.Sprintf("%s: %d messages, such as %v", what, len(cases[what]), cases[what][:min(5, len(cases[what]))]))
	}
	return broken, fmt.Sprintf("%d documents, %d deliveries, %d failed attempts, %d repeats under their first id, %d promises broken", len(h.documents), routes, h.failed, repeats, len(broken))
}
