package rig

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"bitween/internal/api"
	"bitween/internal/supervisor"
)

// Token is the administrator's token of every Hub.
const Token = "rig-token"

// Hub is `bitween serve` in a directory of its own.
type Hub struct {
	*Process
	Dir, URL string
	// Database is empty on SQLite.
	Database string
	// Env and Args apply from the next Start.
	Env, Args []string

	t      T
	binary string
}

// NewHub prepares a hub that starts with the given configuration, if any.
func NewHub(t T, binary, config string) *Hub {
	h := &Hub{Dir: TempDir(t), t: t, binary: binary, Env: []string{"BITWEEN_ADMIN_TOKEN=" + Token, "BITWEEN_LISTEN=127.0.0.1:0"}}
	if config != "" {
		h.Args = []string{"--config", h.Write("bitween.yaml", config)}
	}
	return h
}

// Write puts a file in the hub's directory and returns its name there.
func (h *Hub) Write(name, content string) string {
	Check(h.t, os.WriteFile(filepath.Join(h.Dir, name), []byte(content), 0o600))
	return name
}

var listening = regexp.MustCompile(`msg=listening url=(\S+)`)

// Start returns when the API answers.
func (h *Hub) Start() *Hub { return h.Launch().AwaitListening() }

// Launch starts the process without waiting for it.
func (h *Hub) Launch() *Hub {
	process := Spawn(h.t, h.Dir, h.Env, h.binary, append([]string{"serve"}, h.Args...)...)
	h.Process = process
	h.t.Cleanup(func() {
		if log := process.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			h.t.Fatalf("the hub crashed or raced:\n%s", log)
		}
	})
	return h
}

// AwaitListening follows Launch.
func (h *Hub) AwaitListening() *Hub {
	h.t.Helper()
	Await(h.t, "the hub listening", true, func() bool { return h.Exited() || h.Address() != "" })
	if h.Exited() {
		h.t.Fatalf("the hub did not start:\n%s", h.Log())
	}
	h.URL = h.Address()
	return h
}

// Address is empty until the process listens.
func (h *Hub) Address() string {
	if match := listening.FindStringSubmatch(h.Log()); match != nil {
		return match[1]
	}
	return ""
}

// Run runs a command line against the hub, and returns all that it printed.
func (h *Hub) Run(args ...string) (string, error) {
	command := exec.Command(h.binary, args...)
	command.Dir, command.Env = h.Dir, append(append(os.Environ(), h.Env...), "BITWEEN_URL="+h.URL, "BITWEEN_TOKEN="+Token)
	output, err := command.CombinedOutput()
	return string(output), err
}

// CLI is Run for a command that must succeed.
func (h *Hub) CLI(args ...string) string {
	h.t.Helper()
	output, err := h.Run(args...)
	if err != nil {
		h.t.Fatalf("bitween %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

// Apply applies a configuration through the command line.
func (h *Hub) Apply(config string, flags ...string) string {
	h.t.Helper()
	return h.CLI(append([]string{"apply", h.Write("applied.yaml", config)}, flags...)...)
}

// Reply is an answer of the API.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Call takes a route such as "GET /exchanges", and headers as name, value, name, value.
func (h *Hub) Call(route, body string, headers ...string) Reply {
	h.t.Helper()
	return h.CallAt(api.Prefix, route, body, headers...)
}

// CallAt is Call under another prefix.
func (h *Hub) CallAt(prefix, route, body string, headers ...string) Reply {
	h.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequest(method, h.URL+prefix+path, strings.NewReader(body))
	Check(h.t, err)
	request.Header.Set("Authorization", "Bearer "+Token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	Check(h.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	Check(h.t, err)
	return Reply{response.StatusCode, response.Header, string(answer)}
}

// Fetch decodes the answer to a call that must succeed.
func Fetch[V any](h *Hub, route, body string, headers ...string) (value V) {
	h.t.Helper()
	reply := h.Call(route, body, headers...)
	if reply.Status >= http.StatusMultipleChoices {
		h.t.Fatalf("%s: %d %s", route, reply.Status, reply.Body)
	}
	decoder := json.NewDecoder(strings.NewReader(reply.Body))
	decoder.UseNumber()
	Check(h.t, decoder.Decode(&value))
	return value
}

// Post puts a document on the internal bus.
func (h *Hub) Post(informationType, body string, headers ...string) api.Accepted {
	h.t.Helper()
	return Fetch[api.Accepted](h, "POST /bus/"+informationType, body, headers...)
}

// Count takes a query string.
func (h *Hub) Count(query string) int {
	h.t.Helper()
	return int(Fetch[api.Count](h, "GET /exchanges/count?"+query, "").Count)
}

// AwaitCount waits until so many exchanges match.
func (h *Hub) AwaitCount(query string, want int) {
	h.t.Helper()
	Await(h.t, "the count of "+query, want, func() int { return h.Count(query) })
}

// Exchanges returns the newest thousand that match.
func (h *Hub) Exchanges(query string) []api.Exchange {
	h.t.Helper()
	return Fetch[api.List[api.Exchange]](h, "GET /exchanges?limit=1000&"+query, "").Items
}

// AwaitFirst waits for a match and returns the oldest.
func (h *Hub) AwaitFirst(query string) api.Exchange {
	h.t.Helper()
	var found []api.Exchange
	Await(h.t, "a match for "+query, true, func() bool { found = h.Exchanges(query); return len(found) > 0 })
	return found[len(found)-1]
}

// Parked returns the newest thousand parked messages.
func (h *Hub) Parked() []api.Parked {
	h.t.Helper()
	return Fetch[api.List[api.Parked]](h, "GET /parked?limit=1000", "").Items
}

// Status is a data source's.
func (h *Hub) Status(dataSource string) supervisor.SourceStatus {
	h.t.Helper()
	return Fetch[supervisor.SourceStatus](h, "GET /data-sources/"+dataSource+"/status", "")
}

// AwaitState waits for a data source to reach a state.
func (h *Hub) AwaitState(dataSource string, want supervisor.State) (status supervisor.SourceStatus) {
	h.t.Helper()
	Await(h.t, "the state of "+dataSource, want, func() supervisor.State { status = h.Status(dataSource); return status.State })
	return status
}

// AwaitReceived waits until a data source has stored, dropped or parked so many messages, and acknowledged them.
func (h *Hub) AwaitReceived(dataSource string, want int) {
	h.t.Helper()
	Await(h.t, "the messages that "+dataSource+" is done with", want, func() (done int) {
		for _, endpoint := range h.Status(dataSource).Endpoints {
			if done += int(endpoint.Received); endpoint.InFlight > 0 {
				return -1
			}
		}
		return done
	})
}
