package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"bitween/internal/exchange"
)

// Values going in. A zero value is stored as NULL.

func text(value string) any {
	if value == "" {
		return nil
	}
	return storable(value)
}

// storable replaces what a database's text type cannot hold, so that no message can fail a commit.
func storable(value string) string {
	if isText(value) {
		return value
	}
	return strings.ReplaceAll(strings.ToValidUTF8(value, "\uFFFD"), "\x00", "\uFFFD")
}

func isText(value string) bool { return utf8.ValidString(value) && strings.IndexByte(value, 0) < 0 }

func number(value int64) any {
	if value == 0 {
		return nil
	}
	return value
}

func millis(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

func flag(value bool) int64 {
	if value {
		return 1
	}
	return 0
}

// blob keeps an empty body from being stored as NULL.
func blob(body []byte) []byte {
	if body == nil {
		return []byte{}
	}
	return body
}

func asJSON(value any, present bool) any {
	if !present {
		return nil
	}
	// Only our own types come here, and none of them can fail to encode.
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// Values coming out. NULL is read as the zero value.

// scanner is a scan target that converts a column with a function.
type scanner[Column any] func(Column) error

func (set scanner[Column]) Scan(source any) error {
	var value sql.Null[Column]
	if err := value.Scan(source); err != nil {
		return err
	}
	return set(value.V)
}

func into[Column, T any](target *T, convert func(Column) T) sql.Scanner {
	return scanner[Column](func(value Column) error {
		*target = convert(value)
		return nil
	})
}

func intoText[T ~string](target *T) sql.Scanner {
	return into(target, func(value string) T { return T(value) })
}

func intoNumber[T ~int | ~int64](target *T) sql.Scanner {
	return into(target, func(value int64) T { return T(value) })
}

func intoFlag(target *bool) sql.Scanner {
	return into(target, func(value int64) bool { return value != 0 })
}

func intoTime(target *time.Time) sql.Scanner {
	return into(target, func(millis int64) time.Time {
		if millis == 0 {
			return time.Time{}
		}
		return time.UnixMilli(millis).UTC()
	})
}

func intoJSON[T any](target *T) sql.Scanner {
	return scanner[[]byte](func(encoded []byte) error {
		*target = *new(T)
		if len(encoded) == 0 {
			return nil
		}
		if err := json.Unmarshal(encoded, target); err != nil {
			return fmt.Errorf("damaged row: %w", err)
		}
		return nil
	})
}

func (s *Store) intoID(target *exchange.ID) sql.Scanner { return into(target, s.id) }

func (s *Store) id(number int64) exchange.ID {
	if number == 0 {
		return exchange.ID{}
	}
	return exchange.ID{Number: number, Installation: s.installation}
}

// numberOf finds nothing for an id of another installation.
func (s *Store) numberOf(id exchange.ID) int64 {
	if id.Installation != s.installation {
		return -1
	}
	return id.Number
}

func numbersOf[T any](items []T, id func(T) exchange.ID) []int64 {
	numbers := make([]int64, len(items))
	for i, item := range items {
		numbers[i] = id(item).Number
	}
	return numbers
}
