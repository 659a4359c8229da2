package format

import (
	"maps"
	"unique"
)

// Fields is the part of a value that something reads. The zero Fields reads
// only what kind of value it is. A Fields never changes.
type Fields struct {
	whole bool
	named map[string]namedFields
	// each is what is read of every item, or nil.
	each *Fields
}

// namedFields repeats its key, as an outline holds it.
type namedFields struct {
	name Name
	*Fields
}

// Everything reads the whole value.
var Everything = &Fields{whole: true}

// In is f as read of an object's field.
func (f *Fields) In(name string) *Fields {
	return &Fields{named: map[string]namedFields{name: {unique.Make(name), f}}}
}

// InEach is f as read of every item.
func (f *Fields) InEach() *Fields { return &Fields{each: f} }

// With reads all that either does. It is f itself if other adds nothing.
func (f *Fields) With(other *Fields) *Fields {
	switch {
	case other == nil || f != nil && f.whole:
		return f
	case f == nil || other.whole:
		return other
	}
	joined, grown := Fields{named: f.named, each: f.each.With(other.each)}, false
	for name, more := range other.named {
		known := f.named[name].Fields
		if both := known.With(more.Fields); both != known {
			if !grown {
				joined.named, grown = map[string]namedFields{}, true
				maps.Copy(joined.named, f.named)
			}
			joined.named[name] = namedFields{more.name, both}
		}
	}
	if !grown && joined.each == f.each {
		return f
	}
	return &joined
}
