package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"bitween/test/rig"
)

func raceHTTPIn(b *bench) {
	settings := func(connections int) []bentoSettings {
		return []bentoSettings{{32, "1ms", 0, 1024, connections}, {64, "1ms", 0, 1024, connections}, {16, "1ms", 0, 1024, connections}, {1, "", 0, 1024, connections}}
	}
	orders := makeOrders(relayCount)
	b.race("60,000 orders posted by 64 clients, mapped, to the last one in a queue", b.everyone(settings(1), settings(8)), func(b *bench, c contender) figures {
		j, broker := b.newJob(true)
		free, err := net.Listen("tcp", "127.0.0.1:0")
		rig.Check(b, err)
		j.From, j.Listen = "", free.Addr().String()
		rig.Check(b, free.Close())
		program := c.prepare(b, j)()

		// Each client's requests are made beforehand, so that it takes as little as it can from the program.
		connections, requests := make([]net.Conn, clients), make([][][]byte, clients)
		for client := range clients {
			url, authorization := program.door(j, client)
			for i := client; i < len(orders); i += clients {
				request, _ := http.NewRequest(http.MethodPost, url, bytes.NewReader(orders[i].Body))
				request.Header = http.Header{"Authorization": {authorization}, "Content-Type": {"application/json"}, "Idempotency-Key": {orders[i].MessageId}}
				var written bytes.Buffer
				rig.Check(b, request.Write(&written))
				requests[client] = append(requests[client], written.Bytes())
				program.await(b, func() bool {
					if connections[client] == nil {
						connections[client], _ = net.Dial("tcp", request.Host)
					}
					return connections[client] != nil
				})
			}
		}
		began := time.Now()
		var posting errgroup.Group
		for client := range clients {
			posting.Go(func() error { return postAll(connections[client], requests[client]) })
		}
		rig.Check(b, posting.Wait())
		program.await(b, func() bool { return broker.Depth(j.To) >= len(orders) })
		f := program.finish(len(orders), time.Since(began))
		checkArrivals(b, j, orders, persistentBodies(b, broker.Take(j.To, len(orders))))
		return f
	})
}

// postAll waits for each answer before it sends the next request.
func postAll(connection net.Conn, requests [][]byte) error {
	defer connection.Close()
	answers := bufio.NewReader(connection)
	for _, request := range requests {
		if _, err := connection.Write(request); err != nil {
			return err
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		if err := response.Body.Close(); err != nil || response.StatusCode >= http.StatusMultipleChoices {
			return fmt.Errorf("a post got %s", response.Status)
		}
	}
	return nil
}

func raceHTTPOut(b *bench) {
	settings := func(connections int) []bentoSettings {
		return []bentoSettings{{250, "10ms", 2000, 2, connections}, {100, "10ms", 2000, 32, connections}, {500, "10ms", 2000, 64, connections}, {50, "10ms", 4000, 64, connections}}
	}
	orders := makeOrders(relayCount)
	b.race("60,000 orders from a queue, mapped, to an HTTP receiver", b.everyone(settings(1), settings(8)), func(b *bench, c contender) figures {
		var mu sync.Mutex
		var bodies [][]byte
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			mu.Lock()
			defer mu.Unlock()
			bodies = append(bodies, body)
		}))
		defer receiver.Close()
		j, broker := b.newJob(true)
		j.To, j.Receiver = "", receiver.URL
		start := c.prepare(b, j)
		broker.Publish(j.From, orders...)
		began := time.Now()
		program := start()
		program.await(b, func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(bodies) >= len(orders)
		})
		f := program.finish(len(orders), time.Since(began))
		receiver.Close()
		checkArrivals(b, j, orders, bodies)
		return f
	})
}
