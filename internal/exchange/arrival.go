package exchange

import "fmt"

// Arrival is everything that one message adds to the store, in one transaction.
type Arrival struct {
	Document *Document
	// Key is nil when deduplication is off.
	Key            *Key
	Work           []Work
	NeedsAttention bool
	// Parts are stored only if their message is, and each is judged by its own key.
	Parts []*Arrival
	// Park, if its Reason is set, keeps the message without making a document of it.
	Park Parking
	// Term is that of the lease under which the message was consumed, if any.
	Term int64
	// Bookmark, if any, is how far its endpoint has been read. With OnlyBookmark nothing else is stored.
	Bookmark     []byte
	OnlyBookmark bool
	// Unparks is the parked message that this arrival takes the place of, if any.
	Unparks ID
	// MayHaveLanded is set after a commit that failed: perhaps only its reply was lost.
	MayHaveLanded bool
	// Verdict is set by a commit that succeeds.
	Verdict Verdict
}

// Settle gives a verdict to the arrival and, until they have their own, to its parts.
func (a *Arrival) Settle(verdict Verdict) {
	a.Verdict = verdict
	for _, part := range a.Parts {
		part.Verdict = verdict
	}
}

// Routed is the arrival itself or, if it was split, its parts.
func (a *Arrival) Routed() []*Arrival {
	if a.Document.Status == Split {
		return a.Parts
	}
	return []*Arrival{a}
}

// Judged is the arrival itself or, if it was split and stored, its parts.
func (a *Arrival) Judged() []*Arrival {
	if a.Verdict.Fate == Stored {
		return a.Routed()
	}
	return []*Arrival{a}
}

// Size estimates the bytes that it adds to a commit.
func (a *Arrival) Size() int {
	const rowsOfPart = 256
	size := len(a.Document.Body)
	for _, part := range a.Parts {
		size += rowsOfPart + len(part.Document.Body)
	}
	return size
}

// NoteKnownParts says on a message that was split how many of its parts made no document.
func (a *Arrival) NoteKnownParts() {
	known := map[Fate]int{}
	for _, part := range a.Parts {
		known[part.Verdict.Fate]++
	}
	if len(a.Parts) > 0 {
		a.Document.Notes = nil // of a commit that failed
	}
	if known[Stored] < len(a.Parts) {
		a.Document.Notes = []string{fmt.Sprintf("of its %d parts, %d were duplicates and %d were parked", len(a.Parts), known[Duplicate], known[WasParked])}
	}
}

// Fate is what became of an Arrival.
type Fate int

const (
	Stored Fate = iota
	// Duplicate is a known key with the same body.
	Duplicate
	// Conflict is a caller's known key with another body. Nothing is stored.
	Conflict
	WasParked
	// Gone is an arrival that replaces something which someone else has dealt with.
	Gone
	// Fenced is an arrival under a lease that this run no longer holds. Nothing is stored.
	Fenced
	// Bookmarked is an arrival that was only a bookmark.
	Bookmarked
)

// Verdict is the store's answer to an Arrival.
type Verdict struct {
	Fate Fate
	Parking
}

// Against judges a message whose key another document holds.
func (k *Key) Against(holder Holder) Verdict {
	original := Parking{Original: holder.Document}
	switch {
	case k.Kind == BodyKey:
		original.Reason, original.Detail = PossibleDuplicate, "it has no key, was redelivered, and equals a document just stored from this endpoint"
		return Verdict{WasParked, original}
	case k.Body == holder.Body:
		return Verdict{Duplicate, original}
	case k.Kind == CallerKey:
		return Verdict{Conflict, original}
	}
	original.Reason, original.Detail = KeyConflict, "its key belongs to a document with another body"
	return Verdict{WasParked, original}
}

// ParkReason says why a message was kept without becoming a document.
type ParkReason string

const (
	UnclaimedEndpoint ParkReason = "unclaimedEndpoint"
	KeyConflict       ParkReason = "keyConflict"
	PossibleDuplicate ParkReason = "possibleDuplicate"
	TooLarge          ParkReason = "tooLarge"
	Unreadable        ParkReason = "unreadable"
)

// Parking is why a message is parked.
type Parking struct {
	Reason ParkReason
	Detail string
	// Original is the document that it collided with, if any.
	Original ID
}

// Parked is a message that was acknowledged and kept, but made no exchange.
type Parked struct {
	ID ID
	Parking
	Entry
	Message
	Size int64
}
