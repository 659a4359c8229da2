package api

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"bitween/internal/exchange"
)

// List is one page of items.
type List[T any] struct {
	Items []T     `json:"items" nullable:"false"`
	Next  *string `json:"next" doc:"The cursor of the next page; null on the last."`
}

// Paging is embedded in the input of a call that lists.
type Paging struct {
	Cursor string `query:"cursor" doc:"The next of the page before."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// page asks for one item more than the limit, to learn whether there is a next page.
func (p Paging) page() (exchange.Page, error) {
	before, err := optionalID("cursor", p.Cursor)
	return exchange.Page{Before: before, Limit: p.Limit + 1}, err
}

// listOf shows up to limit of found.
func listOf[From, To any](found []From, limit int, show func(*From) To, cursor func(*From) string) List[To] {
	list := List[To]{Items: make([]To, min(len(found), limit))}
	for i := range list.Items {
		list.Items[i] = show(&found[i])
	}
	if len(found) > limit {
		list.Next = new(cursor(&found[limit-1]))
	}
	return list
}

// pageOf answers a call that lists by id.
func pageOf[From, To any](ctx context.Context, in *Paging, list func(context.Context, exchange.Page) ([]From, error), show func(*From) To, id func(*From) exchange.ID) (List[To], error) {
	page, err := in.page()
	if err != nil {
		return List[To]{}, err
	}
	found, err := list(ctx, page)
	return listOf(found, in.Limit, show, func(item *From) string { return id(item).String() }), err
}

func optionalID(parameter, text string) (exchange.ID, error) {
	if text == "" {
		return exchange.ID{}, nil
	}
	id, err := exchange.ParseID(text)
	if err != nil {
		return id, huma.Error422UnprocessableEntity(parameter + ": " + err.Error())
	}
	return id, nil
}

// ByID is the input of a call on one exchange or parked message.
type ByID struct {
	ID string `path:"id"`
}

// id gives the zero ID, which nothing has, for text that is no id.
func (b ByID) id() exchange.ID {
	id, _ := exchange.ParseID(b.ID)
	return id
}

// ByName is the input of a call on one resource.
type ByName struct {
	Name string `path:"name"`
}
