package servers

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	_ "github.com/go-sql-driver/mysql" // The driver for Open.
)

// MySQL is a private server with TLS, whose user bitween has every right.
type MySQL struct {
	*single
	Address, CAFile string
}

// MySQLPassword is bitween's.
const MySQLPassword = "s3cret"

// StartMySQL installs MySQL first if it is missing.
func StartMySQL(ctx context.Context) (*MySQL, error) {
	s, err := newSingle(ctx, "mysql")
	if err != nil {
		return nil, err
	}
	m := &MySQL{s, loopback(s.port), filepath.Join(s.dir, "ca.pem")}
	if err := m.boot(ctx); err != nil {
		defer s.Stop()
		return nil, fmt.Errorf("start MySQL: %w\n%s", err, logTail(s.log))
	}
	return m, nil
}

func (m *MySQL) boot(ctx context.Context) (err error) {
	in := func(name string) string { return filepath.Join(m.dir, name) }
	users := fmt.Sprintf("CREATE USER bitween IDENTIFIED BY '%s';\nGRANT ALL ON *.* TO bitween WITH GRANT OPTION;\n", MySQLPassword)
	if err := errors.Join(WriteCertificates(m.dir), os.WriteFile(in("users.sql"), []byte(users), 0o600)); err != nil {
		return err
	}
	// Small files make it start sooner.
	command := []string{"mysqld", "--no-defaults", "--user=root", "--datadir=" + in("data"), "--innodb-redo-log-capacity=8M", "--performance-schema=OFF", "--skip-log-bin"}
	if m.program, err = m.start(m.log, append(command, "--initialize-insecure", "--auto-generate-certs=OFF", "--innodb-flush-method=nosync")...); err == nil {
		err = m.program.wait(patience)
	}
	if err == nil {
		err = m.run(ctx, append(command, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(m.port), "--socket=", "--mysqlx=OFF", "--max-connections=400", "--init-file="+in("users.sql"),
			"--ssl-ca="+m.CAFile, "--ssl-cert="+in("server.pem"), "--ssl-key="+in("server.key"))...)
	}
	if err != nil {
		return err
	}
	db := m.open("")
	defer db.Close()
	return m.await(ctx, func() bool { return db.PingContext(ctx) == nil })
}

func (m *MySQL) open(database string) *sql.DB {
	db, _ := sql.Open("mysql", fmt.Sprintf("bitween:%s@tcp(%s)/%s", MySQLPassword, m.Address, database)) // Only a malformed name fails.
	return db
}

// NewDatabase returns an empty database's URL, and a pool on it.
func (m *MySQL) NewDatabase(ctx context.Context) (url string, db *sql.DB, err error) {
	name, server := "bitween_"+strings.ToLower(rand.Text()), m.open("")
	defer server.Close()
	_, err = server.ExecContext(ctx, "CREATE DATABASE "+name)
	return fmt.Sprintf("mysql://bitween:%s@%s/%s", MySQLPassword, m.Address, name), m.open(name), err
}
