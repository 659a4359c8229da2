package format

import (
	"errors"
	"slices"

	"bitween/internal/exchange"
)

const (
	csvContentType = "text/csv; charset=utf-8"
	// partParameter marks a header and one row that Split wrote, which read as one object.
	partParameter = "bitween-part"
)

// CSVReading says how CSV is read.
type CSVReading struct {
	Separator  Separator `json:"separator,omitempty" doc:"comma, semicolon, tab, pipe, or a character. Left out, it is found from the file."`
	Columns    []string  `json:"columns,omitempty" doc:"Names that the header must have, in any order and letter case. They read as spelt here."`
	HeaderLine int       `json:"headerLine,omitempty" min:"1" doc:"The line that the header is on. Left out, it is found from the file."`
	Names      []string  `json:"names,omitempty" doc:"The columns' names from left to right, for files with no header or in place of the one at headerLine."`
	RaggedRows bool      `json:"raggedRows,omitempty" doc:"Lets rows differ in length. Missing cells read as empty."`
	FooterRows *int      `json:"footerRows,omitempty" min:"0" doc:"How many rows at the end are not data. Left out, none, and a last row labelled Total is refused."`
	Trim       bool      `json:"trim,omitempty" doc:"Drops the spaces around values."`
}

type csvReader struct {
	charset Charset
	CSVReading
}

func (csvReader) ContentType() string { return csvContentType }

func (r csvReader) Check(message *exchange.Message) error {
	return r.eachRow(message, func(_, _ []string) {})
}

func (r csvReader) Decode(message *exchange.Message) (any, error) {
	objects := []any{}
	err := r.eachRow(message, func(columns, values []string) {
		object := make(map[string]any, len(columns))
		for i, name := range columns {
			object[name] = values[i]
		}
		objects = append(objects, object)
	})
	switch {
	case err != nil:
		return nil, err
	case isRowPart(message):
		return objects[0], nil
	}
	return objects, nil
}

func (r csvReader) eachRow(message *exchange.Message, visit func(columns, values []string)) error {
	table, err := r.open(message)
	if err != nil {
		return err
	}
	var spent budget
	err = table.each(func(values []string) error {
		visit(table.columns, values)
		return spent.add(1, len(values))
	})
	if err == nil && spent.objects != 1 && isRowPart(message) {
		return errors.New("the content type says " + partParameter + "=row, but the body is not a header and one row")
	}
	return err
}

// Split writes each part afresh, so that a row gives the same bytes however its file was saved.
func (r csvReader) Split(message *exchange.Message, _ Split) ([]exchange.File, error) {
	table, err := r.open(message)
	if err != nil {
		return nil, err
	}
	found := parts{contentType: csvContentType + "; " + partParameter + "=row"}
	part := newCSVLines(',', "\r\n")
	part.write(table.columns)
	headerSize := part.out.Len()
	err = table.each(func(values []string) error {
		part.out.Truncate(headerSize)
		part.write(values)
		return found.add(slices.Clone(part.out.Bytes()))
	})
	if err != nil {
		return nil, err
	}
	return found.files, nil
}

func (r csvReader) open(message *exchange.Message) (*csvTable, error) {
	text, err := readText(message, r.charset, nil)
	if err != nil {
		return nil, err
	}
	if isRowPart(message) {
		return openRowPart(text)
	}
	return r.openTable(text)
}

// openRowPart needs no settings, since Split has applied them.
func openRowPart(text []byte) (*csvTable, error) {
	rows := csvText{unread: withLineFeeds(text)}.rows(',', false)
	top, err := rows.next()
	if err != nil {
		return nil, errors.New("the content type says " + partParameter + "=row, but the body has no header")
	}
	header := slices.Clone(top.cells)
	columns, err := distinctNames(header)
	return &csvTable{columns: columns, rows: rows, header: header, headerLine: top.line}, err
}

func isRowPart(message *exchange.Message) bool {
	return parameterOf(message.ContentType, partParameter) == "row"
}
