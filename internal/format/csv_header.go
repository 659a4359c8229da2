package format

import (
	"fmt"
	"slices"
	"strings"
)

func (r csvReader) header(top csvRow) ([]string, error) {
	if len(r.Names) > 0 {
		top.cells = r.Names
	}
	if missing := r.missingColumns(top); len(missing) > 0 {
		return nil, errMissingColumns(missing)
	}
	header := make([]string, top.width())
	for i := range header {
		header[i] = columnName(top.cells[i])
		if declared := slices.IndexFunc(r.Columns, func(column string) bool { return sameName(column, header[i]) }); declared >= 0 {
			header[i] = r.Columns[declared]
		}
	}
	return header, nil
}

func (r csvReader) missingColumns(row csvRow) []string {
	return slices.DeleteFunc(slices.Clone(r.Columns), func(column string) bool {
		return slices.ContainsFunc(row.cells, func(cell string) bool { return sameName(cell, column) })
	})
}

func errMissingColumns(missing []string) error {
	return fmt.Errorf("the header lacks %s, of csv.columns", strings.Join(missing, ", "))
}

// columnName also drops the quotes that a space before them kept from counting.
func columnName(cell string) string {
	name := strings.TrimSpace(strings.ReplaceAll(cell, byteOrderMark, ""))
	if strings.HasPrefix(cell, " ") && strings.HasPrefix(name, `"`) {
		return strings.TrimSpace(strings.Trim(name, `"`))
	}
	return name
}

func sameName(a, b string) bool { return strings.EqualFold(columnName(a), columnName(b)) }

func distinctNames(header []string) ([]string, error) {
	var names []string
	seen := map[string]bool{}
	for _, name := range header {
		if seen[name] {
			return nil, fmt.Errorf("two columns are named %.100q; name the columns in csv.names, and set csv.headerLine", name)
		}
		if name != "" {
			names, seen[name] = append(names, name), true
		}
	}
	return names, nil
}
