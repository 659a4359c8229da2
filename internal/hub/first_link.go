package hub

import (
	"cmp"
	"context"

	"bitween/internal/auth"
)

// offerFirstLink shows a link that makes the first account, if there is none.
func (r *run) offerFirstLink(ctx context.Context, ownURL string) error {
	if hasAccounts, err := r.store.HasAccounts(ctx); err != nil || hasAccounts {
		return err
	}
	link, kept := auth.NewLink(cmp.Or(r.options.Login.PublicURL, ownURL))
	if err := r.store.AddFirstLink(ctx, kept); err != nil {
		return err
	}
	r.options.ShowLink(link)
	return nil
}
