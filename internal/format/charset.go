package format

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"strings"
	"unicode/utf8"

	"bitween/internal/exchange"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\uFEFF"

// Charset is the name of a character set.
type Charset string

// UnmarshalText reads it from a configuration.
func (c *Charset) UnmarshalText(text []byte) error {
	*c = Charset(text)
	if c.encoding() == nil {
		return fmt.Errorf("%q is not a known character set; use a name such as windows-1252, shift_jis or utf-16le", text)
	}
	return nil
}

// encoding returns nil for an unknown name.
func (c Charset) encoding() encoding.Encoding {
	name := string(c)
	switch {
	case name == "":
		return nil
	// The web's table reads ASCII as windows-1252, in which any stray byte passes.
	case strings.EqualFold(name, "utf-8"), strings.EqualFold(name, "us-ascii"), strings.EqualFold(name, "ascii"):
		return unicode.UTF8
	}
	found, err := htmlindex.Get(name)
	if err != nil {
		found, _ = ianaindex.IANA.Encoding(name) // has the DOS and mainframe code pages
	}
	return found
}

// readText returns a message's body as UTF-8 without a byte order mark. It
// copies nothing if the body is that already. declared, if not nil, finds the
// charset that the format states inside the body.
func readText(message *exchange.Message, setting Charset, declared func(body []byte) Charset) ([]byte, error) {
	body, inEncoding, err := decompress(message)
	if err != nil {
		return nil, err
	}
	if marked := charsetOfMark(body); marked != "" {
		return marked.decode(body)
	}
	var inBody Charset
	if declared != nil {
		inBody = declared(body)
	}
	for _, stated := range [...]Charset{charsetOfContentType(message.ContentType), inEncoding, inBody} {
		if stated.encoding() == nil {
			continue
		}
		if text, err := stated.decode(body); err == nil || setting == "" {
			return text, err
		}
		break
	}
	if setting == "" {
		setting = "UTF-8"
	}
	return setting.decode(body)
}

func charsetOfMark(body []byte) Charset {
	switch {
	case hasPrefix(body, byteOrderMark):
		return "UTF-8"
	case hasPrefix(body, "\xFF\xFE"):
		return "UTF-16LE"
	case hasPrefix(body, "\xFE\xFF"):
		return "UTF-16BE"
	}
	return ""
}

// charsetOfContentType finds nothing in a malformed content type.
func charsetOfContentType(contentType string) Charset {
	_, parameters, _ := strings.Cut(contentType, ";")
	// Parsing allocates, so the usual two cases go without.
	parameters = strings.TrimSpace(parameters)
	switch {
	case parameters == "":
		return ""
	case strings.EqualFold(parameters, "charset=utf-8"):
		return "UTF-8"
	}
	return Charset(parameterOf(contentType, "charset"))
}

func parameterOf(contentType, name string) string {
	_, parameters, _ := mime.ParseMediaType(contentType)
	return parameters[name]
}

func (c Charset) decode(body []byte) ([]byte, error) {
	text, valid := toUTF8(body, c.encoding())
	if !valid && (hasPrefix(body, "PK\x03\x04") || hasPrefix(body, "\xD0\xCF\x11\xE0")) {
		return nil, errors.New("the body is an Excel workbook or a ZIP archive, which is not read; send the sheet as CSV, or the file unpacked")
	} else if !valid {
		return nil, fmt.Errorf("the body is not %s text; set charset to the character set that it is in, such as windows-1252", c)
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	// Latin text in UTF-16 or UTF-32 is valid in the narrower charsets too.
	if len(text) > 1 && (text[0] == 0) != (text[1] == 0) {
		return nil, errors.New("the text starts with a zero byte, like UTF-32, which is not read, or UTF-16 with no byte order mark; for that, set charset to utf-16le or utf-16be")
	}
	return text, nil
}

func toUTF8(body []byte, from encoding.Encoding) (text []byte, valid bool) {
	if from == unicode.UTF8 {
		return body, utf8.Valid(body)
	}
	text, err := from.NewDecoder().Bytes(body)
	if err != nil || !bytes.ContainsRune(text, utf8.RuneError) {
		return text, err == nil
	}
	// Decoders put U+FFFD for bad bytes. One that the sender wrote survives the way back.
	original, err := from.NewEncoder().Bytes(text)
	return text, err == nil && bytes.Equal(original, body)
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
