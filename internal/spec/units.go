package spec

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// Duration is written like 500ms, 90s, 1h30m or 30d.
type Duration time.Duration

var leadingDays = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

// UnmarshalText adds days to what time.ParseDuration reads.
func (d *Duration) UnmarshalText(text []byte) error {
	days, rest := 0, string(text)
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		days, _ = strconv.Atoi(match[1])
		rest = "0s" + match[2]
	}
	parsed, err := time.ParseDuration(rest)
	if total := parsed + time.Duration(days)*day; err == nil && parsed >= 0 && total >= 0 {
		*d = Duration(total)
		return nil
	}
	return fmt.Errorf("%q is not a duration; write it like 500ms, 30s, 5m, 12h or 30d", text)
}

// MarshalText writes the shortest usual spelling.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string {
	switch duration := d.Std(); {
	case duration == 0:
		return "0"
	case duration%day == 0 && duration/day <= 9999:
		return fmt.Sprintf("%dd", duration/day)
	case duration%time.Hour == 0:
		return strings.TrimSuffix(duration.String(), "0m0s")
	case duration%time.Minute == 0:
		return strings.TrimSuffix(duration.String(), "0s")
	default:
		return duration.String()
	}
}

// Std returns d as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// Size is a number of bytes, written like 512KiB or 16MiB.
type Size int64

// UnmarshalText reads a plain number or one with a unit.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes > math.MaxInt64 {
		return fmt.Errorf("%q is not a size; write it like 512KiB or 16MiB", text)
	}
	*s = Size(bytes)
	return nil
}

// MarshalText writes the largest unit that loses nothing.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Size) String() string {
	for i, unit := range []string{"GiB", "MiB", "KiB"} {
		if shift := 30 - 10*i; s > 0 && s%(1<<shift) == 0 {
			return fmt.Sprintf("%d%s", s>>shift, unit)
		}
	}
	return fmt.Sprintf("%dB", s)
}

// Rate is a number in a span of time, written like 100/s, 30/m or 5/10s.
type Rate struct {
	Count int
	Per   Duration
}

// UnmarshalText takes a plain number as so many a second.
func (r *Rate) UnmarshalText(text []byte) (err error) {
	count, span, _ := strings.Cut(strings.ReplaceAll(string(text), " ", ""), "/")
	span = cmp.Or(span, "s")
	if span[0] > '9' {
		span = "1" + span
	}
	if r.Count, err = strconv.Atoi(count); err != nil || r.Count < 1 || r.Per.UnmarshalText([]byte(span)) != nil || r.Spacing() <= 0 {
		return fmt.Errorf("%q is not a rate; write it like 100/s, 30/m or 5/10s", text)
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (r Rate) MarshalText() ([]byte, error) {
	span := r.Per.String()
	if len(span) == 2 {
		span = strings.TrimPrefix(span, "1")
	}
	return fmt.Appendf(nil, "%d/%s", r.Count, span), nil
}

// Spacing is the time from one to the next.
func (r Rate) Spacing() time.Duration { return r.Per.Std() / time.Duration(r.Count) }
