package hub

import (
	"cmp"
	"context"
	"fmt"
	"net"

	"bitween/internal/auth"
)

// offerFirstLink shows a link that makes the first account, if there is none.
func (r *run) offerFirstLink(ctx context.Context, listening *net.TCPAddr) error {
	if hasAccounts, err := r.store.HasAccounts(ctx); err != nil || hasAccounts {
		return err
	}
	host := listening.String()
	if listening.IP.IsUnspecified() {
		host = fmt.Sprint("localhost:", listening.Port)
	}
	link, kept := auth.NewLink(cmp.Or(r.options.Login.PublicURL, "http://"+host))
	if err := r.store.AddFirstLink(ctx, kept); err != nil {
		return err
	}
	r.options.ShowLink(link)
	return nil
}
