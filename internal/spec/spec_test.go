package spec

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type sample struct {
	URL     []string          `json:"url" secret:"url"`
	Headers map[string]string `json:"headers" secret:"true"`
	Login   *struct {
		User     string `json:"user"`
		Password string `json:"password" secret:"true"`
	} `json:"login"`
}

var sampleType = reflect.TypeFor[sample]()

func TestRedactedSettingsShowNoSecretAndRestoreWhole(t *testing.T) {
	secret := rapid.StringMatching(`SECRET[a-z=%:]{0,3}`)
	rapid.Check(t, func(t *rapid.T) {
		var urls []any
		for _, host := range rapid.SliceOfN(rapid.IntRange(0, 1), 1, 3).Draw(t, "hosts") {
			url := fmt.Sprintf(`https://SECRETuser:%s@host%d:1/a@b/\(.a? // "x&y")`, secret.Draw(t, "password"), host)
			url += rapid.StringMatching(`(/SECRET1a[\w-]{12,14}(\\\(1/2\))?|/orders|/){0,3}`).Draw(t, "path")
			var query []string
			for range rapid.IntRange(0, 3).Draw(t, "parameters") {
				name := rapid.SampledFrom([]string{"a=", "b=", "a="}).Draw(t, "name")
				query = append(query, name+secret.Draw(t, "value")+rapid.SampledFrom([]string{"", `\("&c=SECRET")`, "&SECRET"}).Draw(t, "tail"))
			}
			urls = append(urls, url+"?"+strings.Join(query, "&"))
		}
		settings := map[string]any{"url": urls, "headers": map[string]any{"X": secret.Draw(t, "header")}, "login": map[string]any{"user": "u", "password": "SECRET"}}
		redacted := Redact(sampleType, settings)
		require.NotContains(t, fmt.Sprint(redacted), "SECRET")
		restored, problems := Restore(sampleType, redacted, settings)
		require.Empty(t, problems)
		require.Equal(t, settings, restored)
	})
}

func TestSecretsStayWithTheirHost(t *testing.T) {
	stored := map[string]any{"url": "https://u:p@a/x", "headers": map[string]any{"X": "s"}}
	for _, url := range []any{"https://b/x", "https://a:8/x", "http://a/x", "https://a@b/x", []any{"https://a/x", "https://b/x"}} {
		_, problems := Restore(sampleType, map[string]any{"url": url, "headers": map[string]any{"X": Hidden}}, stored)
		require.ErrorContains(t, problems.Err(), "headers.X: the host has changed", url)
	}
	_, problems := Restore(sampleType, map[string]any{"url": "https://a/y", "headers": map[string]any{"Y": Hidden}}, stored)
	require.ErrorContains(t, problems.Err(), "headers.Y: no secret is stored")
}

func TestATokenInAPathIsHiddenAndWordsAreNot(t *testing.T) {
	shown := func(url string) any { return Redact(sampleType, map[string]any{"url": url})["url"] }
	for url, want := range map[string]string{
		"https://a/services/T01/B02/qWkzRtbNvXpLmHdsYcGfJuEa":         "https://a/services/T01/B02/***",
		"https://a/bot12345:x7kq-mzpt_wnbvrhdsycgf/send?chat=1":       "https://a/***/send?chat=***",
		`HTTP://a/hook/3f2b8c1e-7a4d-4e90-b1c6-5d8e2f0a9b37/\(.a/.b)`: `HTTP://a/hook/***/\(.a/.b)`,
	} {
		require.Equal(t, want, shown(url))
	}
	for _, url := range []string{
		"https://a/b2b/v2/purchase-order-confirmations-v2/2027-01-02",
		"https://a/odata/API_BUSINESS_PARTNER_SRV/CreatePurchaseOrderRequest.svc",
		`https://a/orders/\(.line1item.purchaseOrderNumber2b)1a`,
		"postgres://a/tenant_3f2b8c1e7a4d4e90b1c6",
	} {
		require.Equal(t, url, shown(url))
	}

	stored := map[string]any{"url": "https://a/hook/x7kqmzptwnbvrhdsycgf/send"}
	restored, problems := Restore(sampleType, map[string]any{"url": "https://a/hook/***/edit?a=1"}, stored)
	require.Empty(t, problems)
	require.Equal(t, "https://a/hook/x7kqmzptwnbvrhdsycgf/edit?a=1", restored["url"])
	for _, url := range []string{"https://b/hook/***/send", "https://a/v2/hook/***/send", "https://a/***"} {
		_, problems := Restore(sampleType, map[string]any{"url": url}, stored)
		require.ErrorContains(t, problems.Err(), "in place of ***", url)
	}
}

func TestUnitsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		duration := Duration(rapid.Int64Range(0, 100_000).Draw(t, "count") * rapid.SampledFrom([]int64{1, 1e6, 1e9, 60e9, 3600e9}).Draw(t, "unit"))
		size := Size(rapid.Int64Range(0, 5000).Draw(t, "size") << rapid.IntRange(0, 30).Draw(t, "shift"))
		var readDuration Duration
		var readSize Size
		require.NoError(t, readDuration.UnmarshalText([]byte(duration.String())))
		require.NoError(t, readSize.UnmarshalText([]byte(size.String())))
		require.Equal(t, []any{duration, size}, []any{readDuration, readSize})
	})
	for _, bad := range []string{"30", "-1s", "1w", "d", "", "1d5"} {
		require.Error(t, new(Duration).UnmarshalText([]byte(bad)), bad)
	}
}
