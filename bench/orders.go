package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"

	"github.com/google/uuid"
	amqp "github.com/rabbitmq/amqp091-go"

	"bitween/test/rig"
)

// order has the fields that the mapping reads.
type order struct {
	OrderID  string `json:"orderId"`
	Country  string `json:"country"`
	Customer struct {
		Name string `json:"name"`
	} `json:"customer"`
	Lines []struct {
		SKU      string `json:"sku"`
		Quantity int    `json:"quantity"`
	} `json:"lines"`
}

// picking is what the mapping makes of an order.
type picking struct {
	ID       string        `json:"id"`
	Customer string        `json:"customer"`
	Items    []pickingItem `json:"items"`
}

type pickingItem struct {
	SKU      string `json:"sku"`
	Quantity int    `json:"qty"`
}

func (o *order) picking() picking {
	p := picking{ID: o.OrderID, Customer: o.Customer.Name}
	for _, line := range o.Lines {
		p.Items = append(p.Items, pickingItem{line.SKU, line.Quantity})
	}
	return p
}

const orderID = "SO-%07d"

// makeOrders gives orders of about 1 KiB, each with a random message id.
func makeOrders(count int) []amqp.Publishing {
	random := rand.New(rand.NewPCG(1, 2))
	countries := []string{"DE", "FR", "GB", "JO", "NL", "US"}
	orders := make([]amqp.Publishing, count)
	for i := range orders {
		customer := random.IntN(50_000)
		body := fmt.Appendf(nil, `{"orderId":"`+orderID+`","country":%q,"placedAt":"2027-01-02T%02d:%02d:00Z","currency":"EUR","total":%d.%02d,"express":%t,`+
			`"customer":{"id":%d,"name":"Customer %[8]d","email":"customer%[8]d@example.com","address":{"street":"%d Harbour Road","city":"Port %[8]d","zip":"%05[8]d"}},"lines":[`,
			i, countries[random.IntN(len(countries))], random.IntN(24), random.IntN(60), random.IntN(2000), random.IntN(100), random.IntN(5) == 0, customer, random.IntN(300))
		for line := range 4 + random.IntN(5) {
			if line > 0 {
				body = append(body, ',')
			}
			body = fmt.Appendf(body, `{"sku":"SKU-%06d","description":"Article %[1]d, boxed, in the standard finish","quantity":%d,"price":%d.90,"taxRate":0.19}`,
				random.IntN(1_000_000), 1+random.IntN(12), random.IntN(200))
		}
		orders[i] = rig.Message(uuid.NewString(), string(body)+"]}")
	}
	return orders
}

func makeSmallOrders(count int, country string) []amqp.Publishing {
	orders := make([]amqp.Publishing, count)
	for i := range orders {
		id := uuid.NewString()
		orders[i] = rig.Message(id, fmt.Sprintf(`{"orderId":%q,"country":%q}`, id, country))
	}
	return orders
}

// makeBodies gives JSON of the given size: as many orders as fit, and random letters for the rest.
func makeBodies(count, size int) []amqp.Publishing {
	bodies, orders := make([]amqp.Publishing, count), makeOrders(1000)
	for i := range bodies {
		body := fmt.Appendf(nil, `{"n":%d,"orders":[null`, i)
		for len(body) < size-2000 {
			body = append(append(body, ','), orders[rand.IntN(len(orders))].Body...)
		}
		for body = append(body, `],"rest":"`...); len(body) < size-2; {
			body = append(body, byte('a'+rand.IntN(26)))
		}
		bodies[i] = rig.Message(uuid.NewString(), string(body)+`"}`)
	}
	return bodies
}

func persistentBodies(t rig.T, messages []amqp.Delivery) [][]byte {
	bodies := make([][]byte, len(messages))
	for i, message := range messages {
		if bodies[i] = message.Body; message.DeliveryMode != amqp.Persistent {
			t.Fatalf("a transient message came out: %.200s", message.Body)
		}
	}
	return bodies
}

// checkArrivals fails unless each message came out exactly once, as the job should leave it.
func checkArrivals(t rig.T, j job, in []amqp.Publishing, out [][]byte) {
	owed := make(map[string]int, len(in))
	for _, message := range in {
		owed[string(j.outgoing("", message.Body).Body)]++
	}
	for _, body := range out {
		if j.Maps { // into the bare program's order of keys
			var p picking
			rig.Check(t, json.Unmarshal(body, &p))
			body, _ = json.Marshal(p)
		}
		if owed[string(body)]--; owed[string(body)] < 0 || len(in) != len(out) {
			t.Fatalf("of %d messages %d came out, or this one is wrong or repeated: %.200s", len(in), len(out), body)
		}
	}
}
