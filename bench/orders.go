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

// makeOrders gives orders of about 1 KiB, each with a random message id.
func makeOrders(count int) []amqp.Publishing {
	random := rand.New(rand.NewPCG(1, 2))
	countries := []string{"DE", "FR", "GB", "JO", "NL", "US"}
	orders := make([]amqp.Publishing, count)
	for i := range orders {
		customer := random.IntN(50_000)
		body := fmt.Appendf(nil, `{"orderId":"SO-%07d","country":%q,"placedAt":"2027-01-02T%02d:%02d:00Z","currency":"EUR","total":%d.%02d,"express":%t,`+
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

// checkPickings fails unless each order came out exactly once, rightly mapped.
func checkPickings(t rig.T, in []amqp.Publishing, out []amqp.Delivery) {
	wanted := make(map[string]bool, len(in))
	for _, message := range in {
		var o order
		rig.Check(t, json.Unmarshal(message.Body, &o))
		wanted[fmt.Sprint(o.picking())] = true
	}
	for _, message := range out {
		var p picking
		rig.Check(t, json.Unmarshal(message.Body, &p))
		if !wanted[fmt.Sprint(p)] || message.DeliveryMode != amqp.Persistent {
			t.Fatalf("a wrong, repeated or transient message came out: %s", message.Body)
		}
		delete(wanted, fmt.Sprint(p))
	}
}
