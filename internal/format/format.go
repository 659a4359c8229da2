// Package format turns bodies into the values that expressions work on, and
// values back into bodies. Numbers keep every digit on the way.
package format

import "bitween/internal/exchange"

// Reading says how an information type's bodies are read.
type Reading struct {
	Format  string      `json:"format" required:"false" default:"json" enum:"json,xml,csv,text,binary" doc:"How a body is read."`
	Charset Charset     `json:"charset,omitempty" doc:"The character set of a body that states none, or one that it is not valid in. Left out, UTF-8."`
	XML     *XMLReading `json:"xml,omitempty" doc:"How XML is read."`
	CSV     *CSVReading `json:"csv,omitempty" doc:"How CSV is read."`
}

// Writing says how a mapping's result is written.
type Writing struct {
	Format string      `json:"format,omitempty" enum:"json,xml,csv,text,binary" doc:"How the mapping's result is written. Left out, as JSON."`
	XML    *XMLWriting `json:"xml,omitempty" doc:"How XML is written."`
	CSV    *CSVWriting `json:"csv,omitempty" doc:"How CSV is written."`
}

// Reader reads one kind of body.
type Reader interface {
	// Check says why a message cannot be decoded. It may be cheaper than Decode.
	Check(message *exchange.Message) error
	Decode(message *exchange.Message) (any, error)
	// Split cuts a message into parts, each of which Decode reads. The place must be one that Fits.
	Split(message *exchange.Message, at Split) ([]exchange.File, error)
	ContentType() string
}

// Writer writes one kind of body.
type Writer interface {
	Encode(value any) ([]byte, error)
	ContentType() string
}

// Reader returns the reader for these settings. The zero Reading reads JSON.
func (r Reading) Reader() Reader {
	switch r.Format {
	case "xml":
		return newXMLReader(r.Charset, orZero(r.XML))
	case "csv":
		return csvReader{r.Charset, orZero(r.CSV)}
	case "text":
		return textFormat{r.Charset}
	case "binary":
		return binaryFormat{}
	default:
		return jsonFormat{r.Charset}
	}
}

// Writer returns the writer for these settings. The zero Writing writes JSON.
func (w Writing) Writer() Writer {
	switch w.Format {
	case "xml":
		return newXMLWriter(orZero(w.XML))
	case "csv":
		return csvWriter{orZero(w.CSV)}
	case "text":
		return textFormat{}
	case "binary":
		return binaryFormat{}
	default:
		return jsonFormat{}
	}
}

func orZero[T any](settings *T) T {
	if settings == nil {
		return *new(T)
	}
	return *settings
}
