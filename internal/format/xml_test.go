package format

import (
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const xsi = ` xmlns:i="` + xsiNamespace + `"`

func TestXMLReads(t *testing.T) {
	for body, want := range map[string]string{
		`<order><total>250</total></order>`:                          `{"order":{"total":"250"}}`,
		`<a id="007"><b c="d">x</b><e/><f g=""/></a>`:                `{"a":{"@id":"007","b":{"#text":"x","@c":"d"},"e":"","f":{"@g":""}}}`,
		`<a><b>1</b><c/><b>2</b><b/></a>`:                            `{"a":{"b":["1","2",""],"c":""}}`,
		`<p:a xmlns:p="urn:p" xmlns="urn:q"><b/><p:c p:d=""/></p:a>`: `{"a":{"b":"","c":{"@d":""}}}`,
		`<a` + xsi + ` i:schemaLocation="x"><b i:nil="true"/></a>`:   `{"a":{"b":null}}`,
		"<a>\r\n <b>\r\n  <![CDATA[ <x> ]]>\r\n </b>\n<c>\n</c></a>": `{"a":{"b":" <x> ","c":""}}`,
		"<a> x<!-- c -->&amp;&#10;</a>":                              `{"a":" x&\n"}`,
		"<a xml:space='preserve'>\nx\n</a>":                          `{"a":{"#text":"\nx\n","@space":"preserve"}}`,
		`<a>x <b>y</b> z</a>`:                                        `{"a":{"#text":"x  z","b":"y"}}`,
		`<!DOCTYPE a SYSTEM "a.dtd"><?style x?><a/>`:                 `{"a":""}`,

		"<?xml version='1.0' encoding='ISO-8859-1'?><a>\xE9</a>":                    `{"a":"é"}`,
		`<?xml version="1.0" encoding="utf-16"?><a>é</a>`:                           `{"a":"é"}`,
		utf16(`<?xml version="1.0" encoding="UTF-16"?><a>é</a>`, unicode.BigEndian): `{"a":"é"}`,
	} {
		require.Equal(t, want, decoded(t, Reading{Format: "xml"}, plain(body)), body)
	}
}

func TestDeclaredListsAreAlwaysLists(t *testing.T) {
	reading := Reading{Format: "xml", XML: &XMLReading{Lists: []ElementPath{".o.lines.line", `.o.lines.line[]."a-b"`}}}
	for body, want := range map[string]string{
		`<o><lines><line><a-b/></line></lines></o>`: `{"o":{"lines":{"line":[{"a-b":[""]}]}}}`,
		`<o><lines><line/><line/></lines></o>`:      `{"o":{"lines":{"line":[{"a-b":[]},{"a-b":[]}]}}}`,
		`<o><lines> </lines></o>`:                   `{"o":{"lines":{"line":[]}}}`,
		`<o><line/></o>`:                            `{"o":{"line":""}}`,
	} {
		require.Equal(t, want, decoded(t, reading, plain(body)), body)
	}
}

func TestEqualNamesFromTwoNamespacesNeedAPrefix(t *testing.T) {
	reading := Reading{Format: "xml", XML: &XMLReading{Namespaces: map[string]string{"tax": "urn:t"}}}
	for body, want := range map[string]string{
		`<a xmlns:t="urn:t"><id>1</id><t:id>2</t:id></a>`: `{"a":{"id":"1","tax:id":"2"}}`,
		`<a><id xmlns="urn:t">2</id><id>1</id></a>`:       `{"a":{"id":"1","tax:id":"2"}}`,
		`<a xmlns:t="urn:t" id="1" t:id="2"/>`:            `{"a":{"@id":"1","@tax:id":"2"}}`,
	} {
		requireInvalid(t, Reading{Format: "xml"}, plain(body), "xml.namespaces")
		require.Equal(t, want, decoded(t, reading, plain(body)))
	}
}

func TestBadXMLNamesTheCause(t *testing.T) {
	for body, cause := range map[string]string{
		" ":                       "empty",
		"<a>\n<b></a>":            "line 2: not XML",
		"<a><b/>":                 "unexpected EOF",
		"<a/>\n<a/>":              "line 2: there is a second root",
		"<a/>x":                   "outside the root",
		`<a b="1" b="2"/>`:        "twice",
		`<a>&nbsp;</a>`:           "&nbsp;",
		`<a>&#55357;&#56832;</a>`: "half of a character",
		`<!DOCTYPE a [<!ENTITY e SYSTEM "e.txt">]><a>&e;</a>`: "never expanded or fetched",
		`<!DOCTYPE a [<!ATTLIST a b CDATA "c">]><a/>`:         "default attributes",
	} {
		requireInvalid(t, Reading{Format: "xml"}, plain(body), cause)
	}
}

func TestXMLOutput(t *testing.T) {
	for _, c := range []struct {
		settings   XMLWriting
		json, want string
	}{
		{XMLWriting{}, `{"a":{"c":[1.50,true],"b":"<&>","@d":"\"\n","@e":null,"f":null,"g":[]}}`, `<a d="&#34;&#xA;"><b>&lt;&amp;&gt;</b><c>1.50</c><c>true</c><f></f></a>`},
		{XMLWriting{Order: []ElementName{"z", "c"}, Nulls: "omit"}, `{"a":{"b":1,"c":2,"z":3,"n":null}}`, `<a><z>3</z><c>2</c><b>1</b></a>`},
		{XMLWriting{}, `{"a":{"#children":[{"c":1},"x",{"b":2},{"c":3}]}}`, `<a><c>1</c>x<b>2</b><c>3</c></a>`},
		{XMLWriting{}, `{"p:a":{"@xmlns:p":"urn:p","p:b":{"@xmlns":"urn:q","#text":"x"}}}`, `<p:a xmlns:p="urn:p"><p:b xmlns="urn:q">x</p:b></p:a>`},
		{XMLWriting{Nulls: "nil"}, `{"a":null}`, `<a xmlns:xsi="` + xsiNamespace + `" xsi:nil="true"></a>`},
	} {
		body, err := encoded(t, Writing{Format: "xml", XML: &c.settings}, c.json)
		require.NoError(t, err)
		require.Equal(t, `<?xml version="1.0" encoding="UTF-8"?>`+"\n"+c.want, body)
	}
	for json, cause := range map[string]string{
		`{"a":1,"b":2}`:        "one key",
		`{"a":[1,2]}`:          "an array cannot",
		`{"a":{"b c":1}}`:      `.a."b c": that is not a valid XML name`,
		`{"a":{"@b":{}}}`:      `.a."@b": an object`,
		`{"a":{"b":"\u0001"}}`: ".a.b: XML cannot hold the character U+0001",
		`{"a":{"b":{"@xmlns:p":"urn:p"},"p:c":1}}`: "prefix p is not declared",
	} {
		_, err := encoded(t, Writing{Format: "xml"}, json)
		require.ErrorContains(t, err, cause)
	}
}

func drawElement(t *rapid.T, depth int) any {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("a0é😀\uFFFD \t\r\n<>&\"']")), 0, 6, -1)
	fields := map[string]any{}
	for _, key := range rapid.SliceOfN(rapid.SampledFrom([]string{"@a", "@b", "a", "b-c", "é"}), 0, depth).Draw(t, "keys") {
		switch {
		case key[0] == '@':
			fields[key] = text.Draw(t, "attribute")
		case rapid.Bool().Draw(t, "repeated"):
			fields[key] = []any{drawElement(t, depth-1), drawElement(t, depth-1)}
		default:
			fields[key] = drawElement(t, depth-1)
		}
	}
	if len(fields) > 0 {
		return fields
	}
	return rapid.OneOf(text.AsAny(), rapid.Just[any](nil), rapid.Just[any](map[string]any{"@a": "", TextKey: " x\n"})).Draw(t, "leaf")
}

func TestXMLRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := map[string]any{"root": drawElement(t, 3)}
		body, err := newXMLWriter(XMLWriting{Nulls: "nil"}).Encode(document)
		require.NoError(t, err)
		value, err := Reading{Format: "xml"}.Reader().Decode(plain(string(body)))
		require.NoError(t, err)
		require.Equal(t, document, value)
	})
}

func FuzzXML(f *testing.F) {
	f.Add("<a xmlns='urn:a' xmlns:p='urn:p'>\r\n<b p:c='1'>\r\n<![CDATA[x]]>\r</b><b xmlns:p='urn:q'><p:d/></b></a>")
	f.Add("<?xml version='1.0' encoding='latin1'?><!DOCTYPE a><a><b>&#10;\xE9</b></a>")
	reader := Reading{Format: "xml", XML: &XMLReading{Lists: []ElementPath{".a.b"}}}.Reader()
	f.Fuzz(func(t *testing.T, body string) {
		whole, err := reader.Decode(plain(body))
		files, splitErr := reader.Split(plain(body), Split{".a.b[]"})
		parts := decodeParts(t, reader, files)
		document, _ := whole.(map[string]any)
		if root, ok := document["a"].(map[string]any); ok && err == nil {
			require.NoError(t, splitErr)
			for i, part := range parts {
				parts[i] = part.(map[string]any)["b"]
			}
			require.Equal(t, root["b"], parts)
		}
	})
}
