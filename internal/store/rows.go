package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"net/url"
	"strings"

	"bitween/internal/exchange"
)

// How the types of package exchange lie in rows. Each list of columns is
// followed by the function that fills it and the one that reads it.

const messageColumns = "gateway, data_source, endpoint, message_id, correlation_id, envelope, size"

// messageValues also has the body, which follows messageColumns in a table.
func messageValues(d *exchange.Document, bodies *packer) []any {
	return []any{text(d.Gateway), text(d.DataSource), text(d.Endpoint), text(d.MessageID), text(d.CorrelationID),
		asJSON(&storedEnvelope{&d.Envelope, exactly(d.MessageID), exactly(d.CorrelationID)}, true), int64(len(d.Body)), bodies.pack(d.Body)}
}

func messageTargets(entry *exchange.Entry, m *exchange.Message, size *int64) []any {
	return []any{intoText(&entry.Gateway), intoText(&entry.DataSource), intoText(&entry.Endpoint), intoText(&m.MessageID), intoText(&m.CorrelationID),
		intoEnvelope(m), size}
}

// storedEnvelope also has the ids that are not text, which their columns hold only roughly.
type storedEnvelope struct {
	*exchange.Envelope
	MessageID     []byte `json:"messageId,omitempty"`
	CorrelationID []byte `json:"correlationId,omitempty"`
}

func exactly(id string) []byte {
	if isText(id) {
		return nil
	}
	return []byte(id)
}

func intoEnvelope(m *exchange.Message) sql.Scanner {
	return scanner[[]byte](func(encoded []byte) error {
		m.Envelope = exchange.Envelope{}
		stored := storedEnvelope{Envelope: &m.Envelope}
		err := json.Unmarshal(encoded, &stored)
		m.MessageID, m.CorrelationID = cmp.Or(string(stored.MessageID), m.MessageID), cmp.Or(string(stored.CorrelationID), m.CorrelationID)
		return err
	})
}

const documentColumns = "id, information_type, status, properties, error, notes, partner, journey, parent, retry_of, depth, " + messageColumns

var documentsTable = newTable("documents", documentColumns+", body")

func appendDocument(values []any, d *exchange.Document, message []any) []any {
	values = append(values, d.ID.Number, d.InformationType, string(d.Status), text(encodeProperties(d.Properties)), text(d.Error), asJSON(d.Notes, len(d.Notes) > 0),
		text(d.Partner), number(d.Journey.Number), number(d.Parent.Number), number(d.RetryOf.Number), number(int64(d.Depth)))
	return append(values, message...)
}

func (s *Store) documentTargets(d *exchange.Document, size *int64) []any {
	targets := []any{s.intoID(&d.ID), &d.InformationType, intoText(&d.Status), into(&d.Properties, decodeProperties), intoText(&d.Error), intoJSON(&d.Notes),
		intoText(&d.Partner), s.intoID(&d.Journey), s.intoID(&d.Parent), s.intoID(&d.RetryOf), intoNumber(&d.Depth)}
	return append(targets, messageTargets(&d.Entry, &d.Message, size)...)
}

// encodeProperties puts & at both ends, so that one property is a substring of all.
func encodeProperties(properties exchange.Properties) string {
	if len(properties) == 0 {
		return ""
	}
	return "&" + properties.Encode() + "&"
}

// decodeProperties does without url.ParseQuery, which gives nothing for over 10,000 values.
func decodeProperties(encoded string) exchange.Properties {
	properties := exchange.Properties{}
	for pair := range strings.SplitSeq(encoded, "&") {
		if name, value, isPair := strings.Cut(pair, "="); isPair {
			name, _ = url.QueryUnescape(name)
			value, _ = url.QueryUnescape(value)
			properties.Add(name, value)
		}
	}
	return properties
}

const parkedColumns = "id, reason, detail, original, " + messageColumns

var parkedTable = newTable("parked", parkedColumns+", body")

func appendParked(values []any, d *exchange.Document, why exchange.Parking, message []any) []any {
	return append(append(values, d.ID.Number, string(why.Reason), text(why.Detail), number(why.Original.Number)), message...)
}

func (s *Store) parkedTargets(p *exchange.Parked) []any {
	return append([]any{s.intoID(&p.ID), intoText(&p.Reason), &p.Detail, s.intoID(&p.Original)}, messageTargets(&p.Entry, &p.Message, &p.Size)...)
}

const attemptColumns = "id, document, subscription, gateway, chain, message_id, retry_of, attempt, undecided, partner, parent, input, depth"

func appendAttempt(values []any, a *exchange.Attempt) []any {
	return append(values, a.ID.Number, a.Document.Number, a.Subscription, text(a.Gateway), a.Chain.Number, a.MessageID.Number,
		number(a.RetryOf.Number), int64(a.Number), flag(a.Undecided), text(a.Partner), number(a.Parent.Number), number(a.Input.Number), number(int64(a.Depth)))
}

func (s *Store) attemptTargets(a *exchange.Attempt) []any {
	return []any{s.intoID(&a.ID), s.intoID(&a.Document), &a.Subscription, intoText(&a.Gateway), s.intoID(&a.Chain), s.intoID(&a.MessageID),
		s.intoID(&a.RetryOf), &a.Number, intoFlag(&a.Undecided), intoText(&a.Partner), s.intoID(&a.Parent), s.intoID(&a.Input), intoNumber(&a.Depth)}
}

var workTable = newTable("work", attemptColumns+", order_key, sequence, sent_digest, due_at, owner")

func (s *Store) appendWork(values []any, w *exchange.Work) []any {
	return append(appendAttempt(values, &w.Attempt), number(int64(w.OrderKey)), number(w.Sequence), number(int64(w.SentDigest)),
		millis(w.Due), number(flag(w.Held && w.Sequence == 0)*s.run))
}

const resultColumns = "status, finished_at, failure, notes, passed_through"

var deliveriesTable = newTable("deliveries", attemptColumns+", "+resultColumns+", output_type, response_type, response, output")

func appendDelivery(values []any, d *exchange.Delivery) []any {
	var outputType, output, responseType, response any
	if d.Output != nil {
		outputType = text(d.Output.ContentType)
		if !d.PassedThrough {
			output = blob(d.Output.Body)
		}
	}
	if d.Response != nil {
		responseType, response = text(d.Response.ContentType), blob(d.Response.Body)
	}
	return append(appendAttempt(values, &d.Attempt), string(d.Status), d.Finished.UnixMilli(), asJSON(d.Failure, d.Failure != nil),
		asJSON(d.Notes, len(d.Notes) > 0), flag(d.PassedThrough), outputType, responseType, response, output)
}

func resultTargets(d *exchange.Delivery) []any {
	return []any{intoText(&d.Status), intoTime(&d.Finished), intoJSON(&d.Failure), intoJSON(&d.Notes), intoFlag(&d.PassedThrough)}
}
