package format

import (
	"strings"
	"testing"

	"bitween/internal/exchange"

	"github.com/stretchr/testify/require"
)

func decodeParts(t require.TestingT, reader Reader, files []exchange.File) []any {
	values := []any{}
	for _, file := range files {
		value, err := reader.Decode(sent(string(file.Body), file.ContentType, ""))
		require.NoError(t, err, "%q", file.Body)
		values = append(values, value)
	}
	return values
}

func split(t *testing.T, reading Reading, at, body string) ([]exchange.File, error) {
	var where Split
	require.NoError(t, where.UnmarshalText([]byte(at)))
	if err := where.Fits(reading); err != nil {
		return nil, err
	}
	return reading.Reader().Split(plain(body), where)
}

func TestSplitGivesEachPartItsOwnBytes(t *testing.T) {
	for _, c := range []struct {
		format, at, body string
		want             []string
	}{
		{"json", ".[]", `[ {"b": 1.0, "a":2} ,3]`, []string{`{"b": 1.0, "a":2}`, `3`}},
		{"json", `.batch["my orders"].[]`, `{"x":[0],"batch":{"my orders":[[1]]}}`, []string{`[1]`}},
		{"json", ".a[]", `{"a":[]}`, nil},
		{"json", "lines", "{\"a\":1}\r\n\r\n 2", []string{`{"a":1}`, `2`}},
		{"text", "Lines", "a \r\n\nb\n", []string{"a ", "b"}},
		{"csv", "rows", "Title\n a ;b;\n1;x,y;\n", []string{"a,b\r\n1,\"x,y\"\r\n"}},
		{"csv", "rows", "a,b\n", nil},
		{"xml", ".a.b[]", `<a><c><b/></c><b id='1'> x </b><b/></a>`, []string{`<b id='1'> x </b>`, `<b/>`}},
		{"xml", ".a.b[]", `<a xmlns="urn:a" xmlns:p="urn:p"><p:b xmlns="urn:b"/></a>`, []string{`<p:b xmlns:p="urn:p" xmlns="urn:b"/>`}},
		{"xml", ".a.g.b[]", `<a><g><b>1</b></g><g><b>2</b></g></a>`, []string{`<b>1</b>`, `<b>2</b>`}},
		{"xml", ".a.b[]", `<a/>`, nil},
		{"xml", ".a.b[]", `<a><head/><foot/></a>`, nil},
	} {
		files, err := split(t, Reading{Format: c.format}, c.at, c.body)
		require.NoError(t, err, c.body)
		var bodies []string
		for _, file := range files {
			bodies = append(bodies, string(file.Body))
		}
		require.Equal(t, c.want, bodies)
	}
}

func TestPartsReadRightUnderTheSameSettings(t *testing.T) {
	for _, c := range []struct {
		reading  Reading
		at, body string
		want     any
	}{
		{Reading{}, ".[]", "[\"\xE9\"]", "é"},
		{Reading{Format: "text"}, "lines", "\xE9", "é"},
		{csvWith(CSVReading{Separator: ";", HeaderLine: 2, Names: []string{"a", "b"}, FooterRows: new(1)}), "rows", "Title\nx;y\n\xE9;1\nend", map[string]any{"a": "é", "b": "1"}},
		{Reading{Format: "xml", XML: &XMLReading{Lists: []ElementPath{".b.c"}}}, ".a.b[]", "<a><b><c>\xE9</c></b></a>", map[string]any{"b": map[string]any{"c": []any{"é"}}}},
	} {
		c.reading.Charset = "latin1"
		files, err := split(t, c.reading, c.at, c.body)
		require.NoError(t, err)
		require.Equal(t, []any{c.want}, decodeParts(t, c.reading.Reader(), files))
	}
}

func TestListsOfASplitMessageStartAtThePart(t *testing.T) {
	fits := func(lists ...ElementPath) error {
		return Split{".a.b[]"}.Fits(Reading{Format: "xml", XML: &XMLReading{Lists: lists}})
	}
	require.ErrorContains(t, fits(".a.b.c"), "needs .b.c")
	require.NoError(t, fits(".a.b", ".a.b.c", ".b.c"))
}

func TestSplitIsAllOrNone(t *testing.T) {
	for _, c := range []struct{ format, at, body, cause string }{
		{"json", "lines", "1\n\n{\n2", "line 3"},
		{"json", "lines", "[\n1\n]", "not JSON Lines"},
		{"json", ".[]", "[1,\n2,]", "line 2"},
		{"json", ".a.b[]", `{"a":{"c":[]}}`, "no .a.b"},
		{"json", ".a[]", `{"a":null}`, ".a is not a list"},
		{"json", ".a[]", `{"a":[1],"a":[2]}`, "twice"},
		{"json", "lines", strings.Repeat("1\n", maxParts+1), "more than 100000 parts"},
		{"csv", "rows", "a,b\n1,2\n1,2,3", "line 3"},
		{"xml", ".a.b[]", "<a><b/>\n<c></a>", "line 2"},
		{"xml", ".a.b[]", `<a><b/><b xmlns="urn:b"/></a>`, "xml.namespaces"},
		{"xml", ".a.b[]", "<x><b/></x>", "the root element is x"},
		{"xml", ".a.g.b[]", "<a><b/></a>", "no .a.g"},
		{"xml", ".a.b[]", "<a><head/><B/></a>", "no .a.b to split, but there is .a.B"},
		{"xml", ".a.b[]", "<a><head/><c/><c/></a>", "no .a.b to split, but there is .a.c"},
		{"json", "rows", "", "write lines"},
		{"xml", ".[]", "", ".invoices.invoice[]"},
		{"csv", "lines", "", "write rows"},
		{"text", ".[]", "", "write lines"},
		{"binary", "lines", "", "cannot be split"},
	} {
		files, err := split(t, Reading{Format: c.format}, c.at, c.body)
		require.ErrorContains(t, err, c.cause)
		require.Empty(t, files)
	}
}

func FuzzSplitJSON(f *testing.F) {
	f.Add(`.a."b c"[]`, `{"a":{"b c":[1, {"d":"e"}]}}`)
	f.Add(`.["a"][]`, `{"\u0061":[[]]}`)
	f.Fuzz(func(t *testing.T, source, body string) {
		var at Split
		if at.UnmarshalText([]byte(source)) != nil {
			return
		}
		files, err := jsonFormat{}.Split(plain(body), at)
		parts := decodeParts(t, jsonFormat{}, files)
		if path, isPath := at.path(); isPath && err == nil {
			list, err := jsonFormat{}.Decode(plain(body))
			require.NoError(t, err)
			for _, name := range path {
				list = list.(map[string]any)[name]
			}
			require.Equal(t, list, parts)
		}
	})
}
