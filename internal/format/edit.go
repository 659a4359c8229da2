package format

import (
	"maps"
	"mime"
	"slices"

	"golang.org/x/text/encoding/unicode"

	"bitween/internal/exchange"
)

// Edited labels a body that replaces one of the stored content type. It keeps
// that type, but takes the charset that the edit's own states, if any.
func (r Reading) Edited(edit exchange.File, storedType string) *exchange.File {
	charset := Charset(parameterOf(edit.ContentType, "charset"))
	if charset == "" {
		return &exchange.File{ContentType: storedType, Body: edit.Body}
	}
	mediaType, kept, err := mime.ParseMediaType(storedType)
	if err != nil {
		// Many producers state none, and the charset needs one to stand in.
		mediaType, _, _ = mime.ParseMediaType(r.Reader().ContentType())
	}
	parameters := map[string]string{}
	maps.Copy(parameters, kept)
	parameters["charset"] = string(charset)
	if r.Format == "xml" && charset.encoding() == unicode.UTF8 {
		edit.Body = declaredAsUTF8(edit.Body)
	}
	return &exchange.File{ContentType: mime.FormatMediaType(mediaType, parameters), Body: edit.Body}
}

// declaredAsUTF8 is for the receivers that believe the declaration over the content type.
func declaredAsUTF8(body []byte) []byte {
	at := xmlDeclaration.FindSubmatchIndex(body)
	if at == nil || Charset(body[at[2]:at[3]]).encoding() == unicode.UTF8 {
		return body
	}
	return slices.Concat(body[:at[2]], []byte("UTF-8"), body[at[3]:])
}
