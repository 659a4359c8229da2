package expr

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/itchyny/gojq"
)

// maxDigits bounds a number on each side of its point, which keeps every
// operation on it quick.
const maxDigits = 1000

var errTooManyDigits = fmt.Errorf("a number has more than %d digits before or after its point; if they pile up in a loop, use round(places) in it", maxDigits)

var separatedDigits = regexp.MustCompile(`^ *[+-]?\d+([.,]\d+|['’ \x{A0}\x{202F}]\d{3})*$`)

// isWrittenAsNumber is true of what a person would read as a number, in any country.
func isWrittenAsNumber(text string) bool {
	return len(text) < maxDigits && separatedDigits.MatchString(text)
}

// resemblesNumber also allows padding, and the minus that SAP writes last.
func resemblesNumber(text string) bool {
	return isNumeric(text) || isWrittenAsNumber(strings.TrimSuffix(strings.TrimSpace(text), "-"))
}

func isBlank(value any) bool {
	text, ok := value.(string)
	return ok && strings.TrimSpace(text) == ""
}

func isContainer(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

func isNumber(value any) bool {
	switch value.(type) {
	case int, json.Number, float64, *big.Int:
		return true
	}
	return false
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

// isNumeric reports whether value is a number or a numeric string.
func isNumeric(value any) bool {
	if text, ok := value.(string); ok {
		return isNumeral(strings.TrimSpace(text))
	}
	return isNumber(value)
}

func isNumeral(text string) bool {
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		if !isDigits(unsigned(text[i+1:])) {
			return false
		}
		text = text[:i]
	}
	units, fraction, _ := strings.Cut(unsigned(text), ".")
	if fraction != "" {
		return isDigits(fraction) && (units == "" || isDigits(units))
	}
	return isDigits(units)
}

func unsigned(text string) string {
	if text != "" && (text[0] == '+' || text[0] == '-') {
		return text[1:]
	}
	return text
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// isNonFinite is true of jq's nan and infinite, which have no decimal form.
func isNonFinite(value any) bool {
	f, ok := value.(float64)
	return ok && (math.IsNaN(f) || math.IsInf(f, 0))
}

// smallInt is the fast path: integers whose sum or product cannot overflow.
func smallInt(value any) (int, bool) {
	const limit = 1 << (strconv.IntSize/2 - 1)
	n, ok := value.(int)
	if text, isText := value.(json.Number); isText && len(text) <= 10 && isDigits(unsigned(string(text))) {
		parsed, err := strconv.Atoi(string(text))
		n, ok = parsed, err == nil
	}
	return n, ok && -limit < n && n < limit
}

// toDecimal reads a number or a numeric string. A float counts as the digits
// that it prints as.
func toDecimal(value any) (*apd.Decimal, error) {
	if !isNumeric(value) || isNonFinite(value) {
		return nil, notANumber(value)
	}
	var text string
	switch v := value.(type) {
	case int:
		return apd.New(int64(v), 0), nil
	case json.Number:
		text = string(v)
	case string:
		text = strings.TrimSpace(v)
	default:
		text = fmt.Sprint(v)
	}
	// Parsing takes quadratic time, so the length is judged first.
	if len(text) > 3*maxDigits {
		return nil, errTooManyDigits
	}
	d, _, err := apd.NewFromString(text)
	if err != nil || !fits(d) {
		return nil, errTooManyDigits
	}
	return d, nil
}

func hasFraction(value any) bool {
	number, err := toDecimal(value)
	if err != nil {
		return false
	}
	var fraction apd.Decimal
	number.Modf(nil, &fraction)
	return !fraction.IsZero()
}

func toDecimals(left, right any) (x, y *apd.Decimal, err error) {
	if x, err = toDecimal(left); err == nil {
		y, err = toDecimal(right)
	}
	return x, y, err
}

func fits(d *apd.Decimal) bool {
	return d.Exponent >= -maxDigits && d.NumDigits()+int64(d.Exponent) <= maxDigits
}

// fromDecimal gives d as a jq value with all of its places.
func fromDecimal(d *apd.Decimal) any {
	if !fits(d) {
		return errTooManyDigits
	}
	if d.IsZero() {
		d.Negative, d.Exponent = false, min(d.Exponent, 0)
	}
	text := d.Text('f')
	if d.Exponent >= 0 {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
	}
	return json.Number(text)
}

func notANumber(value any) error {
	text, _ := value.(string)
	text = strings.TrimSpace(text)
	switch {
	case isElement(value):
		return errElement(value)
	case isBlank(value):
		return fmt.Errorf(`%s is not a number; give an empty field a value first, as in (if . == "" then 0 end)`, gojq.Preview(value))
	case strings.HasSuffix(text, "-") && resemblesNumber(text):
		return fmt.Errorf(`%s is not a number, whose sign comes first; move it with sub("(?<n>[0-9.,]+)-"; "-\(.n)")`, gojq.Preview(value))
	case isWrittenAsNumber(text):
		return fmt.Errorf(`%s is not a number, which has a decimal point and no other separator; convert 1.234,50 with gsub("[.]"; "") | sub(","; ".") | tonumber, and 1,234.50 with gsub(","; "") | tonumber`, gojq.Preview(value))
	case isNonFinite(value):
		return fmt.Errorf("%v is not a finite number", value)
	}
	return fmt.Errorf("%s is not a number", gojq.Preview(value))
}
