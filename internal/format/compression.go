package format

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bitween/internal/exchange"
)

// Other words are passed over, since producers also put identity, binary or a media type there.
var unreadEncodings = []string{"br", "deflate", "compress", "zstd", "snappy", "lz4", "zip", "bzip2", "base64", "quoted-printable"}

// decompress undoes a message's content encoding. AMQP producers name a charset
// there, alone or like Spring's "gzip:UTF-8", so it returns that too.
func decompress(message *exchange.Message) (body []byte, charset Charset, err error) {
	compressed := false
	for word := range strings.FieldsFuncSeq(message.ContentEncoding, func(r rune) bool { return r == ',' || r == ':' || r == ' ' }) {
		is := func(name string) bool { return strings.EqualFold(word, name) }
		switch {
		case is("gzip"), is("x-gzip"):
			compressed = true
		case slices.ContainsFunc(unreadEncodings, is):
			return nil, "", fmt.Errorf("the content encoding %s is not read; send the body plain or as gzip", word)
		case !is("identity"):
			charset = Charset(word)
		}
	}
	body = message.Body
	if compressed {
		body, err = gunzip(body)
	}
	if hasPrefix(body, "\x1F\x8B") {
		return nil, "", errors.New("the body is gzip data that its content encoding does not account for; compress it once, and send it with the content encoding gzip")
	}
	return body, charset, err
}

func gunzip(compressed []byte) ([]byte, error) {
	var body []byte
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err == nil {
		body, err = io.ReadAll(io.LimitReader(reader, maxSize+1))
	}
	if err != nil {
		return nil, fmt.Errorf("the content encoding is gzip, but the body is not: %w", err)
	}
	if len(body) > maxSize {
		return nil, fmt.Errorf("the body is larger than %d MiB once decompressed", maxSize>>20)
	}
	return body, nil
}
