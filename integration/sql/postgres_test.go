// Package sql_test runs cbsql against a real PostgreSQL server.
package sql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/lib/pq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbsql"
	"github.com/quickbreak-go/quickbreak/integration/internal/drill"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

// patience is the deadline of a call that is meant to time out.
const patience = 40 * time.Millisecond

func pgxConnector(addr string, opts ...stdlib.OptionOpenDB) driver.Connector {
	return stdlib.GetConnector(*cb.Must(pgx.ParseConfig(rig.PostgresURL(addr))), opts...)
}

var drivers = map[string]func(addr string) driver.Connector{
	"pgx": func(addr string) driver.Connector { return pgxConnector(addr) },
	"pq":  func(addr string) driver.Connector { return cb.Must(pq.NewConnector(rig.PostgresURL(addr))) },
}

func open(t *testing.T, c driver.Connector) *sql.DB {
	db := sql.OpenDB(c)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func selectOne(ctx context.Context, db *sql.DB) error {
	var n int
	return db.QueryRowContext(ctx, "select $1::int", 1).Scan(&n)
}

func impatiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// fill leaves n idle connections in the pool.
func fill(t *testing.T, db *sql.DB, n int) {
	db.SetMaxIdleConns(n)
	for range n {
		conn, err := db.Conn(t.Context())
		require.NoError(t, err)
		defer conn.Close()
	}
}

// counting counts the attempts to connect.
type counting struct {
	driver.Connector
	attempts atomic.Int32
	before   func(attempt int32)
}

func (c *counting) Connect(ctx context.Context) (driver.Conn, error) {
	if n := c.attempts.Add(1); c.before != nil {
		c.before(n)
	}
	return c.Connector.Connect(ctx)
}

func TestPostgres(t *testing.T) {
	server := rig.StartPostgres(t)
	_, err := open(t, pgxConnector(server.Addr())).Exec("create table t (id int primary key); insert into t values (0)")
	require.NoError(t, err)
	for name, test := range map[string]func(*testing.T, *rig.Postgres){
		"break and mend":       breakAndMend,
		"outcomes":             outcomes,
		"stale pool":           stalePool,
		"hanging reset":        hangingReset,
		"rows":                 rowsOutcomes,
		"transactions":         transactions,
		"driver's features":    driverFeatures,
		"keyed":                keyedByQuery,
		"stack timeout":        stackTimeout,
		"stack retries":        stackRetries,
		"stack bulkhead":       stackBulkhead,
		"too many connections": tooManyConnections,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

func breakAndMend(t *testing.T, server *rig.Postgres) {
	for _, c := range []struct{ driver, fault string }{
		{"pgx", "reset"}, {"pgx", "black hole"}, {"pgx", "latency"}, {"pgx", "crash"}, {"pq", "reset"},
	} {
		for _, probes := range []int{1, 3} {
			t.Run(fmt.Sprintf("%s/%s/%d probes", c.driver, c.fault, probes), func(t *testing.T) {
				proxy, clock := rig.StartProxy(t, server.Addr()), new(rig.Clock)
				b := cb.Must(cb.New("db", cb.Consecutive(3), cb.Probes(probes), cb.Clock(clock.Now)))
				connector := &counting{Connector: drivers[c.driver](proxy.Addr())}
				db := open(t, cbsql.Connector(connector, b))
				require.NoError(t, selectOne(t.Context(), db))

				mend := drill.Break(c.fault, proxy, server)
				impatientCall := func() error { return selectOne(impatiently(t), db) }
				drill.FailUntilOpen(t, b, impatientCall)

				attempts := connector.attempts.Load()
				for range 20 {
					err := selectOne(t.Context(), db)
					require.ErrorIs(t, err, cb.ErrOpen)
					require.NotErrorIs(t, err, driver.ErrBadConn)
				}
				assert.Equal(t, attempts, connector.attempts.Load(), "traffic has stopped")

				clock.Advance(time.Minute)
				drill.FailUntilOpen(t, b, impatientCall)
				require.Equal(t, cb.ReasonProbeFailed, b.Stats().Reason)

				mend()
				clock.Advance(time.Minute)
				for range probes {
					require.Equal(t, cb.HalfOpen, b.State())
					require.NoError(t, selectOne(t.Context(), db))
				}
				assert.Equal(t, cb.Closed, b.State())
			})
		}
	}
}

func outcomes(t *testing.T, server *rig.Postgres) {
	raise := func(state string) string {
		return "do $$ begin raise exception 'no' using errcode = '" + state + "'; end $$"
	}
	for driverName, connector := range drivers {
		for name, c := range map[string]struct {
			query  string
			args   []any
			failed bool
		}{
			"no rows":            {query: "select 1 where false"},
			"syntax":             {query: "selec 1"},
			"constraint":         {query: "insert into t values (0) returning id"},
			"division by zero":   {query: "select 1/0"},
			"too few arguments":  {query: "select $1::int + $2::int", args: []any{1}},
			"too many arguments": {query: "select $1::int", args: []any{1, 2}},
			"unusable argument":  {query: "select $1::int", args: []any{struct{}{}}},
			"serialization":      {query: raise("40001")},
			"cancelled query":    {query: raise("57014")},
			"disk full":          {query: raise("53100"), failed: true},
			"read-only":          {query: raise("25006"), failed: true},
			"corrupt data":       {query: raise("XX001"), failed: true},
		} {
			t.Run(driverName+"/"+name, func(t *testing.T) {
				b := cb.Must(cb.New("db"))
				var n int
				want := open(t, connector(server.Addr())).QueryRow(c.query, c.args...).Scan(&n)
				require.Error(t, want)
				db := open(t, cbsql.Connector(connector(server.Addr()), b))
				for i := 0; i < 100 && b.State() == cb.Closed; i++ {
					require.Equal(t, want, db.QueryRow(c.query, c.args...).Scan(&n))
				}
				assert.Equal(t, c.failed, b.State() != cb.Closed)
				assert.Equal(t, c.failed, b.Totals().Failures > 0)
			})
		}

		t.Run(driverName+"/ways to stop a query", func(t *testing.T) {
			b := cb.Must(cb.New("db"))
			db := open(t, cbsql.Connector(connector(server.Addr()), b))
			const sleep = "select pg_sleep(10)"

			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(patience, cancel)
			_, err := db.ExecContext(ctx, sleep)
			require.Error(t, err)
			assert.Zero(t, b.Totals().Failures, "cancelled by its caller")

			require.NoError(t, db.Ping())
			_, err = db.ExecContext(impatiently(t), sleep)
			require.Error(t, err)
			assert.EqualValues(t, 1, b.Totals().Failures, "past its deadline")

			_, err = db.Exec("set statement_timeout = 5; " + sleep)
			require.Error(t, err)
			assert.EqualValues(t, 2, b.Totals().Failures, "past the server's time limit")
		})
	}

	t.Run("arguments counted by the server", func(t *testing.T) {
		b := cb.Must(cb.New("db"))
		_, err := open(t, cbsql.Connector(pgxConnector(server.Addr()), b)).Exec("select $1::int + $2::int", pgx.QueryExecModeExec, 1)
		require.ErrorContains(t, err, "08P01")
		assert.Zero(t, b.Totals().Failures)
	})
}

func tooManyConnections(t *testing.T, server *rig.Postgres) {
	_, err := open(t, pgxConnector(server.Addr())).Exec("create role crowded login connection limit 0")
	require.NoError(t, err)
	for user, want := range map[string]cb.State{"crowded": cb.Open, "unknown": cb.Closed} {
		config := cb.Must(pgx.ParseConfig(rig.PostgresURL(server.Addr())))
		config.User = user
		b := cb.Must(cb.New("db", cb.Consecutive(1), cb.OpenFor(time.Hour, time.Hour)))
		var answer *pgconn.PgError
		require.ErrorAs(t, open(t, cbsql.Connector(stdlib.GetConnector(*config), b)).Ping(), &answer)
		assert.Equal(t, want, b.State(), answer.Code)
	}
}

var alwaysPing = stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return true })

func stalePool(t *testing.T, server *rig.Postgres) {
	for _, state := range []cb.State{cb.Closed, cb.HalfOpen} {
		b := cb.Must(cb.New("db", cb.Consecutive(1), cb.Probes(1)))
		db := open(t, cbsql.Connector(pgxConnector(server.Addr(), alwaysPing), b))
		fill(t, db, 6)
		server.Restart()
		if state == cb.HalfOpen {
			b.TripFor(0)
		}
		for range 6 {
			require.NoError(t, selectOne(t.Context(), db))
		}
		assert.Equal(t, cb.Closed, b.State())
		assert.Zero(t, b.Totals().Failures, "connections that died in the pool say nothing of the server now")
	}
}

// pgx pings a connection as it leaves the pool, before any query reaches the driver.
func hangingReset(t *testing.T, server *rig.Postgres) {
	proxy := rig.StartProxy(t, server.Addr())
	b := cb.Must(cb.New("db", cb.Consecutive(2), cb.OpenFor(time.Hour, time.Hour)))
	db := open(t, cbsql.Connector(pgxConnector(proxy.Addr(), alwaysPing), b))
	fill(t, db, 5)
	proxy.BlackHole()
	for range 2 {
		require.ErrorIs(t, selectOne(impatiently(t), db), context.DeadlineExceeded)
	}
	require.Equal(t, cb.Open, b.State())
	assert.ErrorIs(t, selectOne(t.Context(), db), cb.ErrOpen, "and with no ping, which would hang")
	assert.Equal(t, 3, db.Stats().Idle, "a rejection costs no connection")
}

func rowsOutcomes(t *testing.T, server *rig.Postgres) {
	const many = "select repeat('x', 100) from generate_series(1, 20000)"
	proxy, clock := rig.StartProxy(t, server.Addr()), new(rig.Clock)
	b := cb.Must(cb.New("db", cb.SlowCalls(time.Second, 1), cb.TimeWindow(time.Hour, 10), cb.Clock(clock.Now)))
	db := open(t, cbsql.Connector(pgxConnector(proxy.Addr()), b))
	read := func(each func(*sql.Rows)) error {
		rows, err := db.Query(many)
		require.NoError(t, err)
		defer rows.Close()
		for rows.Next() {
			each(rows)
		}
		return rows.Err()
	}

	require.NoError(t, read(func(*sql.Rows) { clock.Advance(time.Millisecond) }))
	assert.Equal(t, cb.Counts{Successes: 1}, b.Stats().Window, "a long read is not slow")
	require.NoError(t, read(func(rows *sql.Rows) { _ = rows.Close() }))
	assert.Equal(t, cb.Counts{Successes: 2}, b.Stats().Window, "nor is stopping early a failure")
	proxy.CutAfter(100_000)
	require.Error(t, read(func(*sql.Rows) {}))
	assert.Equal(t, cb.Counts{Successes: 2, Failures: 1}, b.Stats().Window, "a result that is cut is one")
}

func transactions(t *testing.T, server *rig.Postgres) {
	id := 0
	for driverName, connector := range drivers {
		for end, kept := range map[string]bool{"Commit": true, "Rollback": false, "commit;": true, "ROLLBACK": false} {
			t.Run(driverName+"/"+end, func(t *testing.T) {
				b := cb.Must(cb.New("db"))
				db := open(t, cbsql.Connector(connector(server.Addr()), b))
				tx := cb.Must(db.Begin())
				id++
				cb.Must(tx.Exec("insert into t values ($1)", id))

				b.SetMode(cb.ForcedOpen)
				_, err := tx.Exec("select 1")
				require.ErrorIs(t, err, cb.ErrOpen)
				_, err = db.Begin()
				require.ErrorIs(t, err, cb.ErrOpen)
				switch end {
				case "Commit":
					require.NoError(t, tx.Commit())
				case "Rollback":
					require.NoError(t, tx.Rollback())
				default:
					defer tx.Rollback() //nolint:errcheck // the statement has ended it
					cb.Must(tx.Exec(end))
				}

				var found bool
				require.NoError(t, open(t, connector(server.Addr())).QueryRow("select count(*) > 0 from t where id = $1", id).Scan(&found))
				assert.Equal(t, kept, found)
			})
		}
	}

	t.Run("Begin and Rollback do not hide failures", func(t *testing.T) {
		b := cb.Must(cb.New("db", cb.Consecutive(3), cb.OpenFor(time.Hour, time.Hour)))
		db := open(t, cbsql.Connector(pgxConnector(server.Addr()), b))
		for range 3 {
			tx := cb.Must(db.Begin())
			_, err := tx.Exec("do $$ begin raise disk_full; end $$")
			require.Error(t, err)
			require.NoError(t, tx.Rollback())
		}
		assert.Equal(t, cb.Open, b.State())
	})

	t.Run("a lost Commit is a failure", func(t *testing.T) {
		proxy, b := rig.StartProxy(t, server.Addr()), cb.Must(cb.New("db"))
		tx := cb.Must(open(t, cbsql.Connector(pgxConnector(proxy.Addr()), b)).Begin())
		proxy.Reset()
		require.Error(t, tx.Commit())
		assert.EqualValues(t, 1, b.Totals().Failures)
	})
}

func driverFeatures(t *testing.T, server *rig.Postgres) {
	wrap := func(c driver.Connector) *sql.DB { return open(t, cbsql.Connector(c, cb.Must(cb.New("db")))) }
	for name, connector := range drivers {
		types := func(db *sql.DB) []*sql.ColumnType {
			rows := cb.Must(db.Query("select 1::int, 'a'::varchar(7), 1.5::numeric(9, 2)"))
			defer rows.Close()
			return cb.Must(rows.ColumnTypes())
		}
		plain, db := open(t, connector(server.Addr())), wrap(connector(server.Addr()))
		assert.Equal(t, types(plain), types(db), name)
		assert.IsType(t, plain.Driver(), db.Driver(), name)

		tx := cb.Must(db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelSerializable}))
		var options string
		require.NoError(t, tx.QueryRow("select current_setting('transaction_read_only') || ' ' || current_setting('transaction_isolation')").Scan(&options))
		assert.Equal(t, "on serializable", options, name)
		require.NoError(t, tx.Rollback())
	}

	db := wrap(pgxConnector(server.Addr()))
	var n int
	stmt := cb.Must(db.Prepare("select cardinality($1::int[])"))
	defer stmt.Close()
	require.NoError(t, stmt.QueryRow([]int32{1, 2, 3}).Scan(&n), "pgx's own argument types")
	assert.Equal(t, 3, n)

	conn := cb.Must(db.Conn(t.Context()))
	defer conn.Close()
	require.NoError(t, conn.Raw(func(raw any) error { return cbsql.Unwrap(raw).(*stdlib.Conn).Conn().Ping(t.Context()) }))

	rows := cb.Must(wrap(drivers["pq"](server.Addr())).Query("select 1; select 2"))
	defer rows.Close()
	var got []int
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			require.NoError(t, rows.Scan(&n))
			got = append(got, n)
		}
	}
	assert.Equal(t, []int{1, 2}, got, "lib/pq's several result sets")
}
