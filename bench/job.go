package main

import (
	"embed"
	"strings"
	"text/template"

	"bitween/test/rig"
)

// job is what each program in a race is set up to do.
type job struct {
	// Maps adds the condition, the mapping and Bitween's promoted properties.
	Maps bool
	// A job reads the queue From or else takes posts at Listen, and sends to the queue To or else to Receiver.
	AMQP, From, Listen, To, Receiver string
	// With Kafka, From and To are its topics. With Database it reads the table outbox, whose rows Bitween Deletes or not.
	Kafka, Database string
	Deletes         bool
	// Others are Bitween's subscriptions that match nothing, and Copies those that do the same as the first.
	Others, Copies int
}

// newJob relays between two new queues.
func (b *bench) newJob(maps bool) (job, *rig.Broker) {
	broker := rig.NewBroker(b, b.amqp)
	return job{Maps: maps, AMQP: b.amqp, From: broker.Queue("bench-in", nil), To: broker.Queue("bench-out", nil)}, broker
}

// bentoSettings are what Bento's speed depends on. A Batch of 1 turns batching off.
type bentoSettings struct {
	Batch                           int
	Period                          string
	Prefetch, InFlight, Connections int
}

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "*.tmpl"))

func render(name string, data any) string {
	var text strings.Builder
	if err := templates.ExecuteTemplate(&text, name, data); err != nil {
		panic(err)
	}
	return text.String()
}

// clients is how many post at once. Each is a partner of its own.
const clients = 64

// config is Bitween's configuration for the job.
func (j job) config() string {
	return render("bitween.yaml.tmpl", struct {
		job
		Clients, Subscriptions int
	}{j, clients, 1 + j.Copies})
}
