package database

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	driver "github.com/go-sql-driver/mysql"

	"bitween/internal/exchange"
)

var mysql = &dialect{
	syntax: syntax{
		quote:       "`",
		placeholder: func(int) string { return "?" },
		inert:       regexp.MustCompile(`^(?s:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|(?:--\s|#)[^\n]*|/\*.*?\*/)`),
	},
	schemes:  []string{"mysql"},
	checkURL: checkMySQLURL,
	open:     openMySQL,
	judge:    judgeMySQL,
	kinds: map[string]kind{
		"TINYINT": integer, "SMALLINT": integer, "MEDIUMINT": integer, "INT": integer, "BIGINT": integer, "YEAR": integer, "BIT": bits,
		"DECIMAL": decimal, "FLOAT": single, "DOUBLE": double, "JSON": document, "ENUM": choice, "SET": choice,
		"BINARY": binary, "VARBINARY": binary, "TINYBLOB": binary, "BLOB": binary, "MEDIUMBLOB": binary, "LONGBLOB": binary, "GEOMETRY": binary, "VECTOR": binary,
		"DATE": date, "DATETIME": localTime, "TIMESTAMP": instant,
	},
	bind:             bindMySQL,
	preparesEachRun:  true,
	openTransactions: openMySQLTransactions,
	tablesQuery:      `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1`,
}

func checkMySQLURL(address *url.URL) error {
	for name, values := range address.Query() {
		if name != "tls" || !slices.Contains([]string{"true", "false", "preferred", "skip-verify"}, values[0]) {
			return errors.New("its only parameter is tls, which is true, skip-verify, preferred or false")
		}
	}
	return nil
}

func openMySQL(s *Settings, address *url.URL, _ string) (_ *sql.DB, err error) {
	config := driver.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	config.DialFunc = dialer.DialContext
	config.User, config.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	config.Passwd, _ = address.User.Password()
	config.Timeout, config.ClientFoundRows, config.Logger = connectTime, true, &driver.NopLogger{}
	// Asked of the server, so that a value that is too large is refused here, without costing the connection.
	config.MaxAllowedPacket = 0
	// In any other zone a TIMESTAMP is ambiguous for an hour each year.
	config.Params = map[string]string{"time_zone": "'+00:00'"}
	if s.TLS == nil {
		config.TLSConfig = cmp.Or(address.Query().Get("tls"), "preferred")
	} else if config.TLS, err = s.tlsConfig(address.Hostname()); err != nil {
		return nil, err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// bindMySQL gives integers as such, since MySQL compares text with a number as floats.
func bindMySQL(k kind, text string) (any, error) {
	switch k {
	case integer, bits:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number, nil
		} else if number, err := strconv.ParseUint(text, 10, 64); err == nil {
			return number, nil
		}
	case boolean:
		return text == "true", nil
	case binary:
		return base64.StdEncoding.DecodeString(text)
	case instant:
		return strings.TrimSuffix(text, "Z"), nil
	}
	return text, nil
}

const mysqlNeedsPrivilege = 1227

func judgeMySQL(err error) *exchange.Failure {
	if errors.Is(err, driver.ErrPktTooLarge) {
		return exchange.Fail(exchange.Unacceptable, "it is over the server's max_allowed_packet")
	}
	refusal, ok := errors.AsType[*driver.MySQLError](err)
	if !ok {
		return nil
	}
	kind, class := exchange.Refused, string(refusal.SQLState[:2])
	switch number := refusal.Number; {
	case number == 1452: // The row that it refers to may yet come.
	case class == "22", class == "23", class == "45", slices.Contains([]uint16{1153, 1265, 1364, 1366, 3819}, number):
		kind = exchange.Unacceptable
	case class == "28", slices.Contains([]uint16{1044, 1142, 1143, mysqlNeedsPrivilege, 1370}, number):
		kind = exchange.Unauthorized
	case slices.Contains([]uint16{1054, 1146, 1305}, number):
		kind = exchange.Unroutable
	case class == "08", slices.Contains([]uint16{1049, 1290, 1836}, number):
		kind = exchange.Unreachable
	case class == "42":
		kind = exchange.Misconfigured
	}
	return exchange.Fail(kind, "%s (error %d)", refusal.Message, refusal.Number).WithStatus(int(refusal.Number))
}

// openMySQLTransactions reads a list that MySQL renews only when nobody has read it for 0.1 s,
// so it may be of any age. It is new if it shows the very query that asks.
func openMySQLTransactions(ctx context.Context, db *sql.DB) ([]string, error) {
	const asking = "asking"
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT`); err != nil {
		return nil, err
	}
	defer conn.ExecContext(context.WithoutCancel(ctx), `COMMIT`) //nolint:errcheck // The pool drops a connection that failed.
	for {
		// Not trx_id, which changes at a transaction's first write.
		open, err := queryTexts(ctx, conn, fmt.Sprintf(`SELECT if(trx_query LIKE '%%%x%%', '%s', concat(trx_mysql_thread_id, ' ', trx_started))
			FROM information_schema.innodb_trx`, rand.Uint64(), asking))
		if failure := judgeMySQL(err); failure != nil && failure.Status == mysqlNeedsPrivilege {
			return nil, errHidden
		} else if err != nil || slices.Contains(open, asking) {
			return slices.DeleteFunc(open, func(one string) bool { return one == asking }), err
		}
		time.Sleep(110*time.Millisecond + rand.N(time.Second))
	}
}
