package console

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func get(path string, header http.Header) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header = header
	Handler().ServeHTTP(reply, request)
	return reply
}

func TestEveryViewGetsThePageUnderAStrictPolicy(t *testing.T) {
	page := get("/", nil)
	require.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'")
	require.NotContains(t, page.Header().Get("Content-Security-Policy"), "unsafe")
	require.Equal(t, "no-cache", page.Header().Get("Cache-Control"))
	require.Equal(t, page.Body.String(), get("/information-types/order.js", nil).Body.String())
	require.Equal(t, http.StatusNotModified, get("/", http.Header{"If-None-Match": {page.Header().Get("ETag")}}).Code)
}

func TestAssetsAreCompressedAndKept(t *testing.T) {
	script := regexp.MustCompile(`/assets/[^"]+\.js`).FindString(get("/", nil).Body.String())
	packed := get(script, http.Header{"Accept-Encoding": {"gzip, br"}})
	require.Contains(t, packed.Header().Get("Cache-Control"), "immutable")
	require.Contains(t, packed.Header().Get("Content-Type"), "javascript")
	reader, err := gzip.NewReader(packed.Body)
	require.NoError(t, err)
	plain, err := io.ReadAll(reader)
	require.NoError(t, err)
	require.Equal(t, get(script, nil).Body.Bytes(), plain)
	require.Equal(t, http.StatusNotFound, get("/assets/of-another-build.js", nil).Code)
}
