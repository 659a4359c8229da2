package servers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// PostgresURLVariable is the environment variable that names a server to use
// instead of starting one. Its user must be allowed to create databases.
const PostgresURLVariable = "BITWEEN_TEST_POSTGRES_URL"

// PostgresURL returns the server named in the environment, or else starts one.
func PostgresURL(ctx context.Context) (url string, stop func(), err error) {
	if url := os.Getenv(PostgresURLVariable); url != "" {
		return url, func() {}, nil
	}
	server, err := StartPostgres(ctx)
	if err != nil {
		return "", nil, err
	}
	return server.URL, server.Stop, nil
}

// Postgres is a private server, with default settings but for the number of connections and TLS on request.
type Postgres struct {
	*single
	URL, CAFile string
}

// StartPostgres installs PostgreSQL first if it is missing.
func StartPostgres(ctx context.Context) (*Postgres, error) {
	s, err := newSingle(ctx, "postgresql")
	if err != nil {
		return nil, err
	}
	p := &Postgres{s, "postgres://bitween:s3cret@" + loopback(s.port) + "/postgres?sslmode=disable", filepath.Join(s.dir, "ca.pem")}
	if err = errors.Join(WriteCertificates(s.dir), s.dropRoot()); err == nil {
		s.program, err = s.start(s.log, "initdb", "--no-sync", "--auth=trust", "--username=bitween", "--encoding=UTF8", "--locale=C", "data")
	}
	if err == nil {
		err = s.program.wait(patience)
	}
	if err == nil {
		err = p.Start(ctx)
	}
	if err != nil {
		defer s.Stop()
		return nil, fmt.Errorf("start PostgreSQL: %w\n%s", err, logTail(s.log))
	}
	return p, nil
}

// Start starts a server that has crashed, with the same data and port.
func (p *Postgres) Start(ctx context.Context) error {
	err := p.run(ctx, "postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(p.port), "-k", "", "-N", "400",
		"-l", "--ssl_cert_file=../server.pem", "--ssl_key_file=../server.key")
	if err != nil {
		return err
	}
	return p.await(ctx, func() bool {
		conn, err := pgx.Connect(ctx, p.URL)
		return err == nil && conn.Close(ctx) == nil
	})
}

// Crash is PostgreSQL's immediate shutdown: the next start has to recover.
func (p *Postgres) Crash() {
	_ = p.program.cmd.Process.Signal(syscall.SIGQUIT)
	_ = p.program.wait(patience)
}

// Stop lets the server end its own processes and free its shared memory.
func (p *Postgres) Stop() {
	p.Crash()
	p.single.Stop()
}

// StartPgBouncer returns the URL of database through a pooler in the given mode.
func StartPgBouncer(ctx context.Context, database, mode string) (pooled string, stop func(), err error) {
	target, err := url.Parse(database)
	if err != nil {
		return "", nil, err
	}
	s, err := newSingle(ctx, "pgbouncer")
	if err != nil {
		return "", nil, err
	}
	password, _ := target.User.Password()
	// Few server connections, so that clients really do share them.
	config := fmt.Sprintf("[databases]\n* = host=%s port=%s user=%s password=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %d\nunix_socket_dir =\nauth_type = any\npool_mode = %s\ndefault_pool_size = 4\n",
		target.Hostname(), target.Port(), target.User.Username(), password, s.port, mode)
	if err = errors.Join(s.dropRoot(), os.WriteFile(filepath.Join(s.dir, "pgbouncer.ini"), []byte(config), 0o644)); err == nil {
		err = s.run(ctx, "pgbouncer", "pgbouncer.ini")
	}
	if err != nil {
		s.Stop()
		return "", nil, fmt.Errorf("start PgBouncer: %w", err)
	}
	target.Host = loopback(s.port)
	return target.String(), s.Stop, nil
}
