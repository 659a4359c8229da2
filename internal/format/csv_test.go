package format

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func csvWith(settings CSVReading) Reading { return Reading{Format: "csv", CSV: &settings} }

const twoRows = `[{"qty":"2","sku":"007"},{"qty":"1","sku":"B"}]`

func TestCSVVariationGivesTheCleanResult(t *testing.T) {
	for _, body := range []string{
		"sku,qty\n007,2\nB,1",
		"sku,qty\n007,2\nB,1\x1A",
		"sku;qty\r\n007;2\r\nB;1\r\n",
		"sku\tqty\r007\t2\rB\t1\r",
		"\"sku\"|\"qty\"\n\"007\"|\"2\"\nB|1\n",
		"sep=:\nsku:qty\n007:2\nB:1",
		"\n\nsku,qty\n\n007,2\n,\n  \nB,1\n,,,\n",
		" sku , \"qty\" \n007,2\nB,1",
		"sku, qty\n007, 2\nB, \"1\"",
		"sku,qty,,\n007,2,,\nB,1,,",
		"sku,qty,\n007,2\nB,1",
		"sku,qty\n007,2,\nB,1,",
		",sku,,qty\n,007,,2\n,B,,1",
		"Orders\nsku,qty\n007,2\nB,1",
		"Orders;;\n;;\nsku;qty;\n007;2;\nB;1;",
		"Acme, Inc\nOrders, January\nsku;qty\n007;2\nB;1",
		"\"Orders, January\"\n# by Anna\n\nsku,qty\n007,2\nB,1",
	} {
		require.Equal(t, twoRows, decoded(t, Reading{Format: "csv"}, plain(body)), "%q", body)
	}
}

func TestCSVKeepsValuesAsText(t *testing.T) {
	for body, want := range map[string]string{
		"a,b\n5\" nail, x \n\"y\r\n\n\"\"z\"\"\",=1": `[{"a":"5\" nail","b":" x "},{"a":"y\n\n\"z\"","b":"=1"}]`,
		"Prices, May\na;b\nx;1,50\ny;2,50":           `[{"a":"x","b":"1,50"},{"a":"y","b":"2,50"}]`,
		"a;b\nx;Smith,John\ny;Doe,Jane":              `[{"a":"x","b":"Smith,John"},{"a":"y","b":"Doe,Jane"}]`,
		"Exported,2024-01-31\n\na,b,c\nx,y,z":        `[{"a":"x","b":"y","c":"z"}]`,
		"a,2024\nx,1":                                `[{"2024":"1","a":"x"}]`,
		"a\n007\n\"x,y\"":                            `[{"a":"007"},{"a":"x,y"}]`,
		"a;\nx;":                                     `[{"a":"x"}]`,
		"a,b\n":                                      `[]`,
	} {
		require.Equal(t, want, decoded(t, Reading{Format: "csv"}, plain(body)), "%q", body)
	}
}

func TestAmbiguousCSVNamesTheSettingThatSettlesIt(t *testing.T) {
	for _, c := range []struct {
		body, cause string
		settings    CSVReading
		want        string
	}{
		{"a;b,c\nx;1,5", "csv.separator", CSVReading{Separator: "semicolon"}, `[{"a":"x","b,c":"1,5"}]`},
		{"007,2\nB,1", "csv.names", CSVReading{Names: []string{"sku", "qty"}}, twoRows},
		{"a,a\n007,2\nB,1", "csv.names", CSVReading{Names: []string{"sku", "qty"}, HeaderLine: 1}, twoRows},
		{",qty\n007,2\nB,1", "csv.names", CSVReading{Names: []string{"sku", "qty"}, HeaderLine: 1}, twoRows},
		{"Orders, January\nSKU,Qty\n007,2\nB,1", "csv.columns", CSVReading{Columns: []string{"qty", "sku"}}, twoRows},
		{"By,Anna\n\nsku,qty\n007,2\nB,1", "csv.headerLine", CSVReading{HeaderLine: 3}, twoRows},
		{"sku,qty\n007,2\nB,1\nTotal,3", "csv.footerRows", CSVReading{FooterRows: new(1)}, twoRows},
		{"sku,qty\n007,2\nB,1\n\n2 rows\nend\n", "csv.footerRows", CSVReading{FooterRows: new(2)}, twoRows},
		{"sku;qty\n007;2\nB;1\nSumme;3 Stk", "csv.footerRows", CSVReading{FooterRows: new(1)}, twoRows},
		{"By;Acme\nOn;01.02.2026\n\nsku;qty\n007;2\nB;1", "line 4 could be data, or the header", CSVReading{HeaderLine: 4}, twoRows},
		{"a,b\nx,1\nTotal,3", "csv.footerRows", CSVReading{FooterRows: new(0)}, `[{"a":"x","b":"1"},{"a":"Total","b":"3"}]`},
		{"a,b\nx", "csv.raggedRows", CSVReading{RaggedRows: true}, `[{"a":"x","b":""}]`},
		{"a,b\nx,\ny,z,", "line 3", CSVReading{RaggedRows: true}, `[{"a":"x","b":""},{"a":"y","b":"z"}]`},
		{"a,b\nx , \"y,z\"", "line 2", CSVReading{Trim: true}, `[{"a":"x","b":"y,z"}]`},
		{"name\nSmith, John\nDoe, Jane", "csv.columns", CSVReading{Columns: []string{"name"}}, `[{"name":"Smith, John"},{"name":"Doe, Jane"}]`},
		{"price\n1,50\n2,50", "csv.headerLine", CSVReading{HeaderLine: 1}, `[{"price":"1,50"},{"price":"2,50"}]`},
		{"Orders\n\nsku\nA", "csv.columns", CSVReading{Columns: []string{"sku"}}, `[{"sku":"A"}]`},
		{"Prices,2026\nsku,qty\n007,2\nB,1", "csv.headerLine", CSVReading{HeaderLine: 2}, twoRows},
		{"a,b\nx,y\na,b", "line 3: the row repeats the header", CSVReading{HeaderLine: 1}, `[{"a":"x","b":"y"},{"a":"a","b":"b"}]`},
		{"<html>", "csv.columns", CSVReading{Columns: []string{"<html>"}}, `[]`},
		{"", "csv.names", CSVReading{Names: []string{"sku"}}, `[]`},
		{string(noSeparator), "the body is empty", CSVReading{Names: []string{"sku"}}, `[]`},
	} {
		requireInvalid(t, Reading{Format: "csv"}, plain(c.body), c.cause)
		require.Equal(t, c.want, decoded(t, csvWith(c.settings), plain(c.body)), "%q", c.body)
	}
}

func TestBrokenCSVNamesTheLine(t *testing.T) {
	for body, cause := range map[string]string{
		"a,b\nx,y\n\nx,\"y\nx,y":       "line 4: cell 2 starts with a quote",
		"a,b\nx,\"5\" nail\nx,\"y\"":   "line 2: cell 2 starts with a quote",
		"PK\x03\x04\xFF":               "Excel workbook",
		`{"error":"no access"}`:        "starts as HTML, XML or JSON",
		"a,\"b\nx,y":                   "line 1: cell 2 starts with a quote",
		"Title\na,b\nx,y\nx,y,z":       "line 4: the row has 3 cells",
		"a,b\nx,y,z\nx,y,z":            "line 2: the row has 3 cells",
		"a;b\nx;Smith,J;z\ny;Doe,Jane": "csv.separator",
	} {
		requireInvalid(t, Reading{Format: "csv"}, plain(body), cause)
	}
	requireInvalid(t, csvWith(CSVReading{Columns: []string{"sku", "qty"}}), plain("SKU;n\nA;1"), "line 1: the header lacks qty,")
}

func TestShortRowsUnderAWideHeaderAreBounded(t *testing.T) {
	var header strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&header, "c%d,", i)
	}
	message, reader := plain(header.String()+strings.Repeat("\nx", 50_000)), csvWith(CSVReading{RaggedRows: true}).Reader()
	require.ErrorContains(t, reader.Check(message), "5000000 values")
	_, err := reader.Split(message, Split{splitRows})
	require.ErrorContains(t, err, "more than 64 MiB")
}

func TestCSVOutput(t *testing.T) {
	for _, c := range []struct {
		settings   CSVWriting
		json, want string
	}{
		{CSVWriting{}, `[{"b":19.90,"a":"x,\"y\"\n"},{"c":true,"a":null}]`, "a,b,c\r\n\"x,\"\"y\"\"\n\",19.90,\r\n,,true\r\n"},
		{CSVWriting{Columns: []string{"z", "b"}, Separator: "tab", LineEnd: "lf"}, `{"a":1,"b":2}`, "z\tb\ta\n\t2\t1\n"},
		{CSVWriting{Columns: []string{"a"}, ByteOrderMark: true}, `[]`, byteOrderMark + "a\r\n"},
		{CSVWriting{NoHeader: true}, `{"a":""}`, "\"\"\r\n"},
		{CSVWriting{}, `[["=1","+a","-1+1","@a","\ta"," =1"],["-5.00",-1e5,"+44","a=b"]]`, "'=1,'+a,'-1+1,'@a,'\ta,' =1\r\n-5.00,-1e5,+44,a=b\r\n"},
		{CSVWriting{}, `{"=a":"\r"}`, "'=a\r\n\"'\r\"\r\n"},
		{CSVWriting{AllowFormulas: true}, `[["=1"]]`, "=1\r\n"},
	} {
		body, err := encoded(t, Writing{Format: "csv", CSV: &c.settings}, c.json)
		require.NoError(t, err)
		require.Equal(t, c.want, body)
	}
	for json, cause := range map[string]string{`[{"a":1},{"a":[]}]`: `row 2: column "a" holds an array`, `[[{}]]`: "column 1", `[{},[]]`: "row 2", `"a"`: "string"} {
		_, err := encoded(t, Writing{Format: "csv"}, json)
		require.ErrorContains(t, err, cause)
	}
}

func TestCSVRoundTrip(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("a0é ,;|\t\n\"'=-")), 0, 5, -1)
	rapid.Check(t, func(t *rapid.T) {
		columns := rapid.SliceOfNDistinct(rapid.StringMatching(`[a-z]([ ,;"]?[a-z])?`), 1, 4, rapid.ID).Draw(t, "columns")
		rows := []any{}
		for range rapid.IntRange(0, 4).Draw(t, "rows") {
			row := map[string]any{}
			for _, column := range columns {
				row[column] = cell.Draw(t, "cell")
			}
			row[columns[0]] = cell.Filter(isFilled).Draw(t, "filled")
			rows = append(rows, row)
		}
		separator := rapid.SampledFrom([]Separator{",", ";", "tab", "|"}).Draw(t, "separator")
		body, err := csvWriter{CSVWriting{Separator: separator, Columns: columns, AllowFormulas: true}}.Encode(rows)
		require.NoError(t, err)

		value, err := csvWith(CSVReading{Separator: separator, HeaderLine: 1}).Reader().Decode(plain(string(body)))
		require.NoError(t, err)
		require.Equal(t, rows, value)

		// Left to find the layout, it may refuse, but must not read something else.
		if value, err := (Reading{Format: "csv"}).Reader().Decode(plain(string(body))); err == nil && len(columns) > 1 && !strings.ContainsAny(strings.Join(columns, ""), ",;") {
			require.Equal(t, rows, value, "%q", body)
		}
	})
}

func requireRowsSplitAsTheyDecode(t require.TestingT, body string, lenient bool, variant uint8) {
	settings := []CSVReading{{}, {Columns: []string{"A"}}, {Names: []string{"a", "b"}}, {HeaderLine: 2, FooterRows: new(1)}}[variant%4]
	settings.RaggedRows, settings.Trim = lenient, lenient
	reader := csvWith(settings).Reader()
	whole, err := reader.Decode(plain(body))
	files, splitErr := reader.Split(plain(body), Split{splitRows})
	require.Equal(t, err, splitErr)
	if err == nil {
		require.Equal(t, whole, decodeParts(t, reader, files))
	}
}

func TestRowsSplitAsTheyDecode(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "1", ",", ";", "\t", " ", `"`, "\n", "\r", "a,b\n", "sep=;\n", byteOrderMark, string(noSeparator)}), 0, 14)
	rapid.Check(t, func(t *rapid.T) {
		requireRowsSplitAsTheyDecode(t, strings.Join(pieces.Draw(t, "pieces"), ""), rapid.Bool().Draw(t, "lenient"), rapid.Uint8().Draw(t, "variant"))
	})
}

func FuzzCSV(f *testing.F) {
	f.Add("Title;;\n\na;\" b\";\n1;5\" x;\r\"\"\"\";\n", false, uint8(0))
	f.Add("sep=,\na, b\n1, \"2\"\nTotal,1", true, uint8(1))
	f.Fuzz(func(t *testing.T, body string, lenient bool, variant uint8) {
		requireRowsSplitAsTheyDecode(t, body, lenient, variant)
	})
}
