package sql_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbsql"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/integration/internal/rig"
)

func keyedByQuery(t *testing.T, server *rig.Postgres) {
	const report = "do $$ begin raise out_of_memory; end $$"
	set := cb.Must(keyed.New[bool]("db", keyed.Each(cb.Consecutive(2), cb.OpenFor(time.Hour, time.Hour))))
	stack := cb.Must(guard.New("db", guard.Bulkhead(1)))
	isReport := func(_ context.Context, query string) bool { return query == report }
	db := open(t, cbsql.KeyedConnector(pgxConnector(server.Addr()), set, isReport, cbsql.Guard(stack)))
	for range 2 {
		_, err := db.Exec(report)
		require.ErrorContains(t, err, "53200")
	}
	_, err := db.Exec(report)
	assert.ErrorIs(t, err, cb.ErrOpen)
	assert.NoError(t, selectOne(t.Context(), db))
	assert.EqualValues(t, 2, stack.Stats().Attempts.Failures)
}

func stackTimeout(t *testing.T, server *rig.Postgres) {
	for name, connector := range drivers {
		b := cb.Must(cb.New("db"))
		stack := cb.Must(guard.New("db", guard.Breaker(b), guard.Timeout(time.Minute)))
		db := open(t, cbsql.GuardedConnector(connector(server.Addr()), stack))
		tx := cb.Must(db.Begin())
		cb.Must(tx.Exec("select 1"))
		require.NoError(t, tx.Commit(), "%s: a transaction outlives the context of its Begin", name)
		require.NoError(t, selectOne(t.Context(), db), "%s: and rows outlive Query", name)

		require.NoError(t, stack.Reconfigure(guard.Timeout(patience)))
		_, err := db.Exec("select pg_sleep(10)")
		require.Error(t, err, name)
		assert.NotZero(t, stack.Stats().Timeout.Expired, name)
		assert.NotZero(t, b.Totals().Failures, name)
	}

	// With no deadline of the caller's, a hang ends wherever it is met.
	proxy, b := rig.StartProxy(t, server.Addr()), cb.Must(cb.New("db"))
	stack := cb.Must(guard.New("db", guard.Breaker(b)))
	db := open(t, cbsql.GuardedConnector(pgxConnector(proxy.Addr(), alwaysPing), stack))
	fill(t, db, 2)
	conn := cb.Must(db.Conn(t.Context()))
	defer conn.Close()
	require.NoError(t, stack.Reconfigure(guard.Timeout(patience)))
	proxy.BlackHole()
	_, err := conn.BeginTx(t.Context(), nil)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Error(t, selectOne(t.Context(), db))
	assert.EqualValues(t, 3, b.Totals().Failures, "Begin, the ping of an idle connection, and a new one")
}

func stackRetries(t *testing.T, server *rig.Postgres) {
	proxy := rig.StartProxy(t, server.Addr())
	proxy.Reset()
	connector := &counting{Connector: pgxConnector(proxy.Addr()), before: func(attempt int32) {
		if attempt == 3 {
			proxy.Mend()
		}
	}}
	stack := cb.Must(guard.New("db", guard.Retry(), guard.Backoff(time.Microsecond, time.Microsecond)))
	db := open(t, cbsql.GuardedConnector(connector, stack))
	cb.Must(db.Exec("create sequence runs"))
	assert.EqualValues(t, 2, stack.Stats().Retry.Retries, "connecting is retried")

	_, err := db.Exec("do $$ begin perform nextval('runs'); raise disk_full; end $$")
	require.ErrorContains(t, err, "53100")
	var runs int
	require.NoError(t, db.QueryRow("select last_value from runs").Scan(&runs))
	assert.Equal(t, 1, runs, "a statement is not")
}

func stackBulkhead(t *testing.T, server *rig.Postgres) {
	stack := cb.Must(guard.New("db", guard.Bulkhead(1)))
	db := open(t, cbsql.GuardedConnector(pgxConnector(server.Addr()), stack))
	tx := cb.Must(db.Begin())
	rows := cb.Must(db.Query("select 1"))
	assert.ErrorIs(t, selectOne(t.Context(), db), guard.ErrBulkheadFull)
	assert.NoError(t, tx.Commit())
	require.NoError(t, rows.Close())
	assert.NoError(t, selectOne(t.Context(), db))
	assert.Zero(t, stack.Stats().Bulkhead.InFlight)
}
