package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A container may have no zone files.

	"github.com/cockroachdb/apd/v3"
	"github.com/itchyny/gojq"
	"github.com/itchyny/timefmt-go"
)

var (
	// It matches the rest of a format too, so that replacing leaves only the directives' letters.
	directivePattern = regexp.MustCompile(`%:*(.)|[^%]+`)
	// The capital keeps out "localtime", a zone file that links to the machine's zone.
	zoneNamePattern = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)
	zonesByName     sync.Map
)

// dateFunction makes a jq function of a format and a zone.
func dateFunction(name string, convert func(input any, format string, zone *time.Location) (string, error)) function {
	return func(input any, args []any) any {
		format, zoneName, ok := texts(args[0], args[1])
		if !ok || !strings.Contains(format, "%") {
			return fmt.Errorf(`%s takes a format and a zone, as in %[1]s("%%d.%%m.%%Y"; "Europe/Berlin")`, name)
		}
		zone, err := findZone(zoneName)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		text, err := convert(input, format, zone)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return text
	}
}

func findZone(name string) (*time.Location, error) {
	if zone, ok := zonesByName.Load(name); ok {
		return zone.(*time.Location), nil
	}
	if zoneNamePattern.MatchString(name) && name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			zonesByName.Store(strings.Clone(name), zone)
			return zone, nil
		}
	} else if t, err := time.ParseInLocation("-07:00", name, time.UTC); err == nil {
		return t.Location(), nil
	}
	return nil, fmt.Errorf(`unknown time zone %s; write one like "Europe/Berlin", "UTC" or "+02:00"`, gojq.Preview(name))
}

func parseDate(input any, format string, zone *time.Location) (string, error) {
	if !isText(input) && !isNumber(input) {
		return "", fmt.Errorf("%s is not a date", gojq.Preview(input))
	}
	text := strings.TrimSpace(fmt.Sprint(input))
	directives := directivePattern.ReplaceAllString(format, "$1")
	if strings.Contains(directives, "M") && !strings.ContainsAny(directives, "HIkl") {
		return "", errors.New("the format has minutes but no hour; the month is %m")
	}
	if i := strings.IndexAny(directives, "Z+UWVGg"); i >= 0 {
		return "", fmt.Errorf("%%%c cannot be parsed: zone abbreviations and week numbers differ between countries", directives[i])
	}
	t, err := timefmt.ParseInLocation(text, format, time.UTC)
	if err != nil {
		return "", err
	}
	if !strings.Contains(directives, "s") && !isOnCalendar(t, text, format, strings.Contains(directives, "j")) {
		return "", fmt.Errorf("there is no date %s in the format %q", gojq.Preview(text), format)
	}
	if !strings.ContainsAny(directives, "sz") && !strings.HasSuffix(format, "Z") {
		var exists bool
		if t, exists = firstInstantOf(t, zone); !exists {
			return "", fmt.Errorf("%s does not exist in %s: the clocks skipped it", gojq.Preview(text), zone)
		}
	}
	formatted, err := t.UTC().MarshalText()
	return string(formatted), err
}

// isOnCalendar catches what timefmt lets through: it takes "24" for the year 24,
// and rolls 31 February into March. Parsing again with the day overridden shows
// the month as it was written.
func isOnCalendar(t time.Time, text, format string, byDayOfYear bool) bool {
	if t.Year() < 1000 && !strings.Contains(text, t.Format("2006")) {
		return false
	}
	written, err := timefmt.ParseInLocation(text+"|1", format+"|%d", time.UTC)
	return err == nil && written.Year() == t.Year() && (byDayOfYear || written.Month() == t.Month())
}

// firstInstantOf finds when zone's clocks first showed what wall shows in UTC.
// time.Date leaves open which it picks in a repeated or skipped hour.
func firstInstantOf(wall time.Time, zone *time.Location) (time.Time, bool) {
	for _, nearby := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		_, offset := wall.Add(nearby).In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second)
		if _, actual := instant.In(zone).Zone(); actual == offset {
			return instant, true
		}
	}
	return time.Time{}, false
}

func formatDate(input any, format string, zone *time.Location) (string, error) {
	t, err := instantOf(input)
	if err != nil {
		return "", err
	}
	return timefmt.Format(t.In(zone), format), nil
}

func instantOf(input any) (time.Time, error) {
	if isNumber(input) {
		return fromUnixSeconds(input)
	}
	text, _ := input.(string)
	t, err := time.ParseInLocation(time.RFC3339, text, time.UTC)
	if err != nil {
		return t, fmt.Errorf(`%s is neither a valid time like "2026-03-01T09:30:00Z" nor a number of Unix seconds; use parsedate or tonumber first`, gojq.Preview(input))
	}
	return t, nil
}

func fromUnixSeconds(input any) (time.Time, error) {
	const year1, year10000 = -62135596800, 253402300800
	number, err := toDecimal(input)
	if err != nil {
		return time.Time{}, err
	}
	var whole, fraction apd.Decimal
	number.Modf(&whole, &fraction)
	seconds, err := whole.Int64()
	if err != nil || seconds < year1 || seconds >= year10000 {
		return time.Time{}, errors.New("the Unix seconds are outside the years 1 to 9999; divide milliseconds by 1000")
	}
	fraction.Exponent += 9
	nanoseconds, err := fraction.Float64()
	return time.Unix(seconds, int64(nanoseconds)), err
}

// unixSeconds stands behind fromdate, where gojq refuses a fraction of a second and rolls 31 February into March.
func unixSeconds(input any, _ []any) any {
	text, _ := input.(string)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if t, err := time.Parse(layout, text); err == nil {
			return addition.apply(int(t.Unix()), fromDecimal(apd.New(int64(t.Nanosecond()), -9)))
		}
	}
	return fmt.Errorf(`fromdate: %s is not a valid time like "2026-03-01T09:30:00Z"; use parsedate first`, gojq.Preview(input))
}

// parseInUTC stands behind strptime, where gojq looks up %Z in the machine's zone.
func parseInUTC(input any, args []any) any {
	text, format, ok := texts(input, args[0])
	if !ok {
		return fmt.Errorf("strptime takes text and a format, not %s and %s", gojq.Preview(input), gojq.Preview(args[0]))
	}
	t, err := timefmt.ParseInLocation(text, format, time.UTC)
	if err != nil {
		return err
	}
	return []any{int(t.Unix()), float64(t.Nanosecond()) / 1e9}
}
