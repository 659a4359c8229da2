package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/exchange"
)

// Node is a process on the store, or a disabled one that is not running.
type Node struct {
	Name        string    `json:"name"`
	State       string    `json:"state" enum:"running,startingOrStopping,silent,stopped"`
	Enabled     bool      `json:"enabled" doc:"A disabled node serves only the API."`
	StartedAt   time.Time `json:"startedAt,omitzero"`
	DataSources []string  `json:"dataSources" nullable:"false" doc:"Those whose leases it holds."`
}

func (s *Server) registerNodes(routes huma.API) {
	handle(routes, call("GET /nodes", "list-nodes", "List the nodes"), func(ctx context.Context, _ *struct{}) (List[Node], error) {
		nodes, err := s.nodes(ctx)
		return List[Node]{Items: nodes}, err
	})
	for verb, enabled := range map[string]bool{"enable": true, "disable": false} {
		handle(routes, s.action("POST /nodes/{name}/"+verb, verb+"-node", "Let a node consume and deliver, or drain it"), func(ctx context.Context, in *ByName) (Node, error) {
			nodes, err := s.nodes(ctx)
			found := slices.IndexFunc(nodes, func(node Node) bool { return node.Name == in.Name })
			if err != nil || found < 0 {
				return Node{}, fmt.Errorf("node %q: %w", in.Name, cmp.Or(err, exchange.ErrNotFound))
			}
			nodes[found].Enabled = enabled
			return nodes[found], s.Store.EnableNode(ctx, in.Name, enabled)
		})
	}
}

func (s *Server) nodes(ctx context.Context) ([]Node, error) {
	const noticeableSilence = 2 * time.Second
	view, err := s.Store.View(ctx)
	if err != nil {
		return nil, err
	}
	var nodes []Node
	for _, run := range view.Runs {
		node := Node{Name: run.Node, State: "running", Enabled: run.Enabled, StartedAt: run.Started, DataSources: []string{}}
		if run.Silence > noticeableSilence {
			node.State = "silent"
		} else if run.Leaving {
			node.State = "startingOrStopping"
		}
		for _, source := range slices.Sorted(maps.Keys(view.Leases)) {
			if view.Leases[source].Run == run.ID {
				node.DataSources = append(node.DataSources, source)
			}
		}
		nodes = append(nodes, node)
	}
	disabled, err := s.Store.DisabledNodes(ctx)
	for _, name := range disabled {
		if !slices.ContainsFunc(nodes, func(node Node) bool { return node.Name == name }) {
			nodes = append(nodes, Node{Name: name, State: "stopped", DataSources: []string{}})
		}
	}
	slices.SortStableFunc(nodes, func(a, b Node) int { return cmp.Compare(a.Name, b.Name) })
	return nodes, err
}

// OnNode is embedded in the input of a call that can run on another node.
type OnNode struct {
	Node string `query:"node" doc:"The node to run it on. Left out, the one that answers."`
}

type answer[Out any] struct {
	Result  Out
	Problem *huma.ErrorModel
}

func onNode[Out any](ctx context.Context, s *Server, node string, p probe) (out Out, err error) {
	if node == "" || node == s.Node {
		result, err := s.runProbe(ctx, p)
		out, _ = result.(Out)
		return out, err
	}
	request, _ := json.Marshal(p)
	reply, err := s.Member.Ask(ctx, node, request)
	var a answer[Out]
	if err == nil {
		err = json.Unmarshal(reply, &a)
	}
	if a.Problem != nil {
		err = a.Problem
	}
	return a.Result, err
}

// Answer carries out what another node's API was asked to run here.
func (s *Server) Answer(ctx context.Context, request []byte) []byte {
	var p probe
	var a answer[any]
	decoder := json.NewDecoder(bytes.NewReader(request))
	decoder.UseNumber()
	err := decoder.Decode(&p)
	if err == nil {
		a.Result, err = s.runProbe(ctx, p)
	}
	if err != nil {
		a.Problem, _ = errors.AsType[*huma.ErrorModel](asProblem(err))
	}
	reply, _ := json.Marshal(a)
	return reply
}
