package format

import (
	"bytes"
	"compress/gzip"
	"strings"
	"testing"

	"bitween/internal/exchange"

	"github.com/itchyny/gojq"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func plain(body string) *exchange.Message { return sent(body, "", "") }

func sent(body, contentType, contentEncoding string) *exchange.Message {
	return &exchange.Message{Body: []byte(body), Envelope: exchange.Envelope{ContentType: contentType, ContentEncoding: contentEncoding}}
}

// decoded returns the message's value as JSON.
func decoded(t require.TestingT, reading Reading, message *exchange.Message) string {
	value, err := reading.Reader().Decode(message)
	require.NoError(t, err, "%.200q", message.Body)
	require.NoError(t, reading.Reader().Check(message))
	text, _ := gojq.Marshal(value)
	return string(text)
}

func requireInvalid(t *testing.T, reading Reading, message *exchange.Message, cause string) {
	t.Helper()
	_, err := reading.Reader().Decode(message)
	require.ErrorContains(t, err, cause, "%.200q", message.Body)
	require.ErrorContains(t, reading.Reader().Check(message), cause)
}

func encoded(t *testing.T, writing Writing, json string) (string, error) {
	value, err := jsonFormat{}.Decode(plain(json))
	require.NoError(t, err)
	body, err := writing.Writer().Encode(value)
	return string(body), err
}

func gzipped(text string) string {
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return compressed.String()
}

func utf16(text string, order unicode.Endianness) string {
	wide, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text)
	return wide
}

func TestEveryFormatReadsAlikeHoweverItIsEncoded(t *testing.T) {
	for name, body := range map[string]string{"json": `{"a":"é"}`, "text": "é", "xml": "<a>é</a>", "csv": "a,b\né,1"} {
		reading, latin := Reading{Format: name}, strings.ReplaceAll(body, "é", "\xE9")
		clean := decoded(t, reading, plain(body))
		for _, message := range []*exchange.Message{
			plain(byteOrderMark + body),
			sent(byteOrderMark+body, "text/plain; charset=iso-8859-1", ""),
			plain(utf16(byteOrderMark+body, unicode.LittleEndian)),
			plain(utf16(byteOrderMark+body, unicode.BigEndian)),
			sent(utf16(body, unicode.BigEndian), "text/plain;charset=UTF-16BE", ""),
			sent(latin, `text/plain; Charset="ISO-8859-1"`, ""),
			sent(strings.ReplaceAll(body, "é", "\x82"), "text/plain; charset=IBM850", ""),
			sent(body, "text/plain; charset=us-ascii", ""),
			sent(body, "text/plain; charset", ""),
			sent(body, ";;", "identity"),
			sent(body, "text/plain; charset=binary", "utf8"),
			sent(latin, "", "cp1252"),
			sent(gzipped(body), "", "GZIP"),
			sent(gzipped(latin), "", "gzip:ISO-8859-1"),
		} {
			require.Equal(t, clean, decoded(t, reading, message), "%s %+v", name, message.Envelope)
		}
		requireInvalid(t, reading, plain(latin), "set charset")
		requireInvalid(t, reading, plain(gzipped(body)), "content encoding gzip")
		requireInvalid(t, reading, sent(body, "", "gzip"), "the body is not")
		requireInvalid(t, reading, sent(body, "", "br"), "br is not read")

		reading.Charset = "windows-1252"
		require.Equal(t, clean, decoded(t, reading, plain(latin)))
		require.Equal(t, clean, decoded(t, reading, sent(latin, "text/plain; charset=utf-8", "")))
		require.Equal(t, clean, decoded(t, reading, sent(body, "text/plain; charset=utf-8", "")))
	}
}

func TestBadBytesAreNeverReplaced(t *testing.T) {
	text := Reading{Format: "text"}
	requireInvalid(t, text, plain("\xFF\xFEa\x00\x00\xD8"), "not UTF-16LE")
	requireInvalid(t, text, sent("a\x81", "text/plain; charset=shift_jis", ""), "not shift_jis")
	requireInvalid(t, text, plain(utf16("order", unicode.LittleEndian)), "set charset")
	requireInvalid(t, text, plain("\xFF\xFE\x00\x00a\x00\x00\x00"), "UTF-32")
	require.Equal(t, "\"a\uFFFD\"", decoded(t, text, plain(utf16(byteOrderMark+"a\uFFFD", unicode.BigEndian))))
}

func TestPlainJSONBecomesTextWithoutAllocating(t *testing.T) {
	for _, message := range []*exchange.Message{plain("{}"), sent("{}", "application/json; charset=UTF-8", "UTF-8"), sent("{}", "application/json", "identity")} {
		require.Zero(t, testing.AllocsPerRun(10, func() { _, _ = jsonFormat{}.text(message) }))
	}
}

func TestBodiesPastTheLimitsFail(t *testing.T) {
	requireInvalid(t, Reading{}, sent(strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 4096), "", "gzip"), "64 MiB once decompressed")
	requireInvalid(t, Reading{}, sent(gzipped("["+strings.Repeat("{},", maxObjects)+"{}]"), "", "gzip"), "rows or objects")
	requireInvalid(t, Reading{}, plain(strings.Repeat("[", maxDepth+1)+strings.Repeat("]", maxDepth+1)), "4095 deep")
	decoded(t, Reading{}, plain(strings.Repeat("[", maxDepth)+strings.Repeat("]", maxDepth)))
	requireInvalid(t, Reading{Format: "xml"}, plain(strings.Repeat("<a>", 1<<20)), "4095 deep")
	requireInvalid(t, Reading{Format: "xml"}, plain("<a"+strings.Repeat(` b=""`, 2*maxWidth)+"/>"), "in one row or element")
	requireInvalid(t, Reading{Format: "csv"}, plain("a"+strings.Repeat(",", 2*maxWidth)), "in one row or element")
	require.ErrorContains(t, Reading{Format: "csv"}.Reader().Check(plain(strings.Repeat("a\n", maxObjects+2))), "rows or objects")
}

func TestSettingsAreCheckedWhenRead(t *testing.T) {
	for text, setting := range map[string]interface{ UnmarshalText([]byte) error }{
		"klingon": new(Charset), "ab": new(Separator), `"`: new(Separator), "a b": new(ElementName),
		".order": new(ElementPath), "order.line": new(ElementPath), `.a."@b"`: new(ElementPath),
		".orders": new(Split), "[]": new(Split), ".a[].b[]": new(Split), "": new(Split),
	} {
		require.Error(t, setting.UnmarshalText([]byte(text)), text)
	}
}
