package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/internal/api"
	"bitween/test/rig"
)

// flakyAPI is the carrier's and the ledger's. It is down for the first call and for one in forty, and refuses one in 150.
func flakyAPI(t rig.T) (url string) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(rand.N(80 * time.Millisecond))
		switch call := calls.Add(1); {
		case call%40 == 1:
			http.Error(w, "down for maintenance", http.StatusServiceUnavailable)
		case call%150 == 20:
			http.Error(w, "the postcode is unknown", http.StatusUnprocessableEntity)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"reference":"R-%d"}`, 4710+call)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (w *world) keepTrafficFlowing(end <-chan time.Time) {
	key, invoice := strings.TrimSpace(w.hub.CLI("partner", "add-key", "teegarten")), w.read("invoices/samples/two-lines.xml")
	for tick, orders := 0, 1003; ; tick++ {
		select {
		case <-time.After(250 * time.Millisecond):
		case <-end:
			return
		case <-w.Context().Done():
			return
		}
		for range 3 + int(2*math.Sin(float64(tick)/40)) + rand.N(3) {
			orders++
			w.broker.Publish(w.orders, randomOrder(orders))
		}
		if tick%4 == 0 {
			w.hub.CallAt(api.PartnerPrefix, "POST /gateways/invoices", strings.Replace(invoice, "2027-001", fmt.Sprint("2027-", 100+tick/4), 1), "Authorization", "Bearer "+key, "Content-Type", "application/xml")
		}
		if tick%40 == 0 {
			w.broker.Publish(w.priceLists, randomPriceList(tick/40))
			for _, queue := range []string{w.warehouse, w.billing, w.shop} {
				_, _ = w.broker.Channel().QueuePurge(queue, false) // in place of the systems that would read them
			}
		}
	}
}

// randomOrder has no lines once in 400, which breaks its schema.
func randomOrder(number int) amqp.Publishing {
	lines := fmt.Sprintf(`{"sku":"TEA-%d","quantity":%d}`, 100+rand.N(400), 1+rand.N(6))
	if number%400 == 250 {
		lines = ""
	}
	return rig.Message(fmt.Sprint("shop-SO-", number), fmt.Sprintf(`{"orderId":"SO-%d","country":%q,"placedAt":%q,"express":%t,"total":%d.90,"lines":[%s]}`,
		number, []string{"DE", "FR", "NL", "US"}[rand.N(4)], time.Now().UTC().Format(time.RFC3339), rand.N(4) == 0, 4+rand.N(200), lines))
}

func randomPriceList(number int) amqp.Publishing {
	list := []byte("sku;currency;net;validFrom\n")
	for row := range 25 {
		list = fmt.Appendf(list, "%05d;EUR;%d.50;01.02.2027\n", 25*number+row, 2+rand.N(40))
	}
	return amqp.Publishing{MessageId: fmt.Sprint("prices-", number), ContentType: "text/csv", Body: list}
}
