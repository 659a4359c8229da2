package store

import (
	"cmp"
	"database/sql"
	"net/url"
	"slices"
	"strings"
)

// termSource reads what exchanges can be found by. Each column costs, so those
// that hold names, which have no spaces and repeat from row to row, come as one.
type termSource struct {
	*Store
	reader
	// documents has the terms that a document shares with its deliveries.
	documents map[int64][]term
	names     map[string][]term
}

type indexed struct {
	id, document int64
	own          []term
}

const entryNames = `' gateway=' || coalesce(gateway, '') || ' partner=' || coalesce(partner, '')`

// exchanges returns, by id, at least all those up to complete.
func (t *termSource) exchanges(within span, most int) (all []indexed, complete int64, err error) {
	const inRange = ` WHERE id BETWEEN ? AND ? ORDER BY id LIMIT ?`
	complete = within.high
	if err := t.readDocuments(inRange, []any{within.low, complete, most}, func(one indexed) { all = append(all, one) }); err != nil {
		return nil, 0, err
	}
	if len(all) == most {
		complete = all[most-1].id
	}
	var one indexed
	var names string
	var earlier []int64
	for _, shelf := range []string{`status FROM deliveries`, `'pending' FROM work`} {
		before := len(all)
		err := scanEach(t, `SELECT id, document, `+entryNames+` || ' subscription=' || subscription || ' status=' || `+shelf+inRange,
			[]any{within.low, complete, most}, []any{&one.id, &one.document, &names}, func() {
				all = append(all, indexed{one.id, one.document, t.termsOfNames(names)})
				if t.documents[one.document] == nil {
					earlier = append(earlier, one.document)
				}
			})
		if err != nil {
			return nil, 0, err
		}
		if len(all)-before == most {
			complete = one.id
		}
	}
	if among, list := t.db.oneOf("id", earlier); len(earlier) > 0 {
		err = t.readDocuments(` WHERE `+among, []any{list}, func(indexed) {})
	}
	slices.SortFunc(all, func(a, b indexed) int { return cmp.Compare(a.id, b.id) })
	return all, complete, err
}

func (t *termSource) readDocuments(where string, args []any, found func(indexed)) error {
	var id int64
	var names string
	var messageID, correlationID, properties sql.NullString
	return scanEach(t, `SELECT id, 'type=' || information_type || ' source=' || coalesce(data_source, '') || `+entryNames+` || ' status=' || status,
		message_id, correlation_id, properties FROM documents`+where, args, []any{&id, &names, &messageID, &correlationID, &properties}, func() {
		const shared = 2 // type and source
		ofNames := t.termsOfNames(names)
		terms := append(make([]term, 0, 8), ofNames[:shared]...)
		terms = append(terms, termOf(anyValue, messageID.String), termOf(anyValue, correlationID.String))
		for property := range strings.SplitSeq(strings.Trim(properties.String, "&"), "&") {
			_, encoded, _ := strings.Cut(property, "=")
			value, _ := url.QueryUnescape(encoded)
			terms = append(terms, valueTerm(value))
		}
		t.documents[id] = terms
		found(indexed{id, id, ofNames[shared:]})
	})
}

func (t *termSource) termsOfNames(names string) []term {
	terms := t.names[names]
	if terms == nil {
		for pair := range strings.FieldsSeq(names) {
			field, value, _ := strings.Cut(pair, "=")
			terms = append(terms, termOf(field, value))
		}
		t.names[names] = terms
	}
	return terms
}
