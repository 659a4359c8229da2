package expr

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestDatesSurviveFormattingAndParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := rapid.SampledFrom([]string{"UTC", "-03:30", "Europe/Berlin", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia"}).Draw(t, "zone")
		seconds := rapid.Int64Range(0, 4e9).Draw(t, "seconds")
		format := fmt.Sprintf(`("%%d.%%m.%%Y %%T"; %q)`, zone)
		require.Equal(t, "true", evaluate(t, fmt.Sprintf(`%d | formatdate%s | . == (parsedate%[2]s | formatdate%[2]s)`, seconds, format), `null`))
		require.Equal(t, time.Unix(seconds, 0).UTC().Format(time.RFC3339),
			evaluate(t, fmt.Sprintf(`%d | formatdate("%%c %%z"; %q) | parsedate("%%c %%z"; "Asia/Tokyo")`, seconds, zone), `null`))
	})
}

func TestDateEdges(t *testing.T) {
	for source, want := range map[string]string{
		`20240229 | parsedate("%Y%m%d"; "UTC")`:                       `"2024-02-29T00:00:00Z"`,
		`"2024 366" | parsedate("%Y %j"; "+02:00")`:                   `"2024-12-30T22:00:00Z"`,
		`"2026-11-01 01:30" | parsedate("%F %R"; "America/New_York")`: `"2026-11-01T05:30:00Z"`,
		`"86400" | parsedate("%s"; "Asia/Tokyo")`:                     `"1970-01-02T00:00:00Z"`,
		`1767225600.123 | formatdate("%T.%f"; "UTC")`:                 `"00:00:00.123000"`,
		`"20250229" | parsedate("%Y%m%d"; "UTC")`:                     `error: no date`,
		`"2025 366" | parsedate("%Y %j"; "UTC")`:                      `error: no date`,
		`"01.02.24" | parsedate("%d.%m.%Y"; "UTC")`:                   `error: no date`,
		`"2011-12-30" | parsedate("%F"; "Pacific/Apia")`:              `error: skipped`,
		`"10 CST" | parsedate("%H %Z"; "UTC")`:                        `error: %Z cannot be parsed`,
		`"01.02.2026" | parsedate("%d.%M.%Y"; "UTC")`:                 `error: the month is %m`,
		`0 | formatdate("dd.MM.yyyy"; "UTC")`:                         `error: takes a format`,
		`"2026-07-01T12:00:00Z" | parsedate("%FT%TZ"; "Asia/Tokyo")`:  `"2026-07-01T12:00:00Z"`,
		`"1970-01-01T01:00:01.1234567+01:00" | fromdate`:              `1.1234567`,
		`"1970-01-01T01:00:01+0100" | fromdate | todate`:              `"1970-01-01T00:00:01Z"`,
		`"1970-01-01T00:00:01.5Z" | fromdate | todate`:                `"1970-01-01T00:00:01Z"`,
		`"2026-02-31T00:00:00Z" | fromdate`:                           `error: valid time`,
		`null | parsedate("%F"; "UTC")`:                               `error: not a date`,
		`"2026-02-31T00:00:00Z" | formatdate("%F"; "UTC")`:            `error: valid time`,
		`1767225600000 | formatdate("%F"; "UTC")`:                     `error: milliseconds`,
		`0 | formatdate("%F"; "Local")`:                               `error: unknown time zone`,
		`0 | formatdate("%F"; "localtime")`:                           `error: unknown time zone`,
		`0 | formatdate("%F"; "")`:                                    `error: unknown time zone`,
	} {
		expect(t, source, want)
	}
}
