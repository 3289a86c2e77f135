package cbsql_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbsql"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

func open(t *testing.T, c driver.Connector) *sql.DB {
	db := sql.OpenDB(c)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// exercise uses all of database/sql, and notes what it gets beside what the driver is asked.
func exercise(s *shape, db *sql.DB) {
	s.note("ping: %v", db.Ping())
	for _, query := range []string{"plain", "convert"} {
		for _, args := range [][]any{{int8(1)}, {point{1, 2}}, {sql.Named("a", 1)}, {1, 2}} {
			_, err := db.Exec(query, args...)
			s.note("failed: %v", err != nil)
		}
	}
	rows := cb.Must(db.Query("plain", 1))
	s.note("%+v %v %v %v", *cb.Must(rows.ColumnTypes())[0], rows.Next(), rows.NextResultSet(), rows.Err())
	s.note("%v", rows.Close())

	_, err := db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	s.note("failed: %v", err != nil)
	s.note("%v", cb.Must(db.Begin()).Commit())
	ctx, cancel := context.WithCancel(context.Background())
	cb.Must(db.BeginTx(ctx, nil))
	cancel()
	synctest.Wait()
	s.note("kept after a cancelled transaction: %d", db.Stats().Idle)
	s.note("%v", db.Close())
}

func TestADriverBehavesTheSameWrapped(t *testing.T) {
	for name, wrap := range shapes {
		synctest.Test(t, func(t *testing.T) {
			plain, wrapped := &shape{wrap: wrap}, &shape{wrap: wrap}
			stack := cb.Must(guard.New("db", guard.Bulkhead(1)))
			exercise(plain, sql.OpenDB(plain))
			exercise(wrapped, sql.OpenDB(cbsql.GuardedConnector(wrapped, stack)))
			assert.Equal(t, plain.log, wrapped.log, name)
			assert.Zero(t, stack.Stats().Bulkhead.InFlight, name)
		})
	}
}

func TestAQueryAsksOnceHoweverManyStepsItTakes(t *testing.T) {
	for name, wrap := range shapes {
		b := cb.Must(cb.New("db", cb.Probes(1)))
		db := open(t, cbsql.Connector(&shape{wrap: wrap}, b))
		require.NoError(t, db.Ping())
		b.TripFor(0)
		cb.Must(db.Exec("plain", 1))
		require.Equal(t, sql.ErrNoRows, db.QueryRow("plain", 1).Scan(new(int)))
		assert.Equal(t, cb.Closed, b.State(), name)
		assert.Equal(t, cb.Totals{Successes: 2, Ignored: 1, Trips: 1}, b.Totals(), "%s: connecting is the one ignored", name)
	}
}

func TestWrongArgumentsFreeTheProbe(t *testing.T) {
	b := cb.Must(cb.New("db", cb.Probes(1)))
	db := open(t, cbsql.Connector(&shape{wrap: shapes["skipping"]}, b))
	b.TripFor(0)
	for range 100 {
		_, err := db.Exec("plain", 1, 2)
		require.EqualError(t, err, "sql: expected 1 arguments, got 2")
	}
	assert.Equal(t, cb.HalfOpen, b.State())
	cb.Must(b.Allow())
}

func TestABadConnectionCountsUnlessItWentBadInThePool(t *testing.T) {
	for name, wrap := range shapes {
		s, b := &shape{wrap: wrap}, cb.Must(cb.New("db"))
		db := open(t, cbsql.Connector(s, b))
		require.NoError(t, db.Ping())
		s.err = driver.ErrBadConn
		_, err := db.Exec("plain", 1)
		assert.Equal(t, driver.ErrBadConn, err)
		assert.EqualValues(t, 2, b.Totals().Failures, "%s: of database/sql's three tries, two are on new connections", name)
	}
}

func TestAnOpenBreakerPutsOffTheResetButNeverSkipsIt(t *testing.T) {
	s, b := &shape{wrap: shapes["resetting"]}, cb.Must(cb.New("db"))
	db := open(t, cbsql.Connector(s, b))
	require.NoError(t, db.Ping())
	b.SetMode(cb.ForcedOpen)
	s.log = nil
	_, err := db.Exec("plain", 1)
	require.ErrorIs(t, err, cb.ErrOpen)
	assert.Empty(t, s.log)

	conn := cb.Must(db.Conn(t.Context()))
	require.NoError(t, conn.Raw(func(raw any) error {
		assert.IsType(t, resettingConn{}, cbsql.Unwrap(cbsql.Unwrap(raw)))
		return nil
	}))
	require.NoError(t, conn.Close())
	assert.Equal(t, []string{"reset"}, s.log)

	b.SetMode(cb.Auto)
	b.TripFor(0)
	cb.Must(db.Exec("plain", 1))
	assert.Equal(t, []string{"reset", "reset", "prepare plain"}, s.log[:3])
}

func TestAnErrorOfNoKnownKind(t *testing.T) {
	unknown := errors.New("unknown")
	s, b := &shape{wrap: shapes["skipping"], err: unknown}, cb.Must(cb.New("db"))
	_, err := open(t, cbsql.Connector(s, b)).Exec("plain", 1)
	assert.Equal(t, unknown, err)
	assert.Zero(t, b.Totals().Failures, "from a statement")

	s.connectErr = unknown
	assert.Equal(t, unknown, open(t, cbsql.Connector(s, b)).Ping())
	assert.EqualValues(t, 1, b.Totals().Failures, "from connecting")

	assert.Equal(t, unknown, open(t, cbsql.Connector(s, b, cbsql.Classify(cbsql.Outcome))).Ping())
	assert.EqualValues(t, 2, b.Totals().Failures, "from connecting, when Classify falls back on Outcome")
}

// severity has the method by which go-mssqldb's errors are known.
type severity uint8

func (severity) Error() string          { return "mssql: no" }
func (s severity) SQLErrorClass() uint8 { return uint8(s) }

func TestOutcomeOfDriversWithNoSQLState(t *testing.T) {
	for want, errs := range map[cb.Outcome][]error{
		cb.Failure: {
			severity(17), severity(20), errors.New("Invalid TDS stream: unexpected EOF"),
			errors.New("database or disk is full"), errors.New("database or disk is full (13)"),
			errors.New("disk I/O error: input/output error"), errors.New("database disk image is malformed"),
			errors.New("file is not a database"), errors.New("unable to open database file: no such file or directory"),
		},
		cb.Success: {severity(14), severity(16)},
		cb.Ignored: {errors.New("database is locked"), errors.New("no such column: disk I/O error")},
	} {
		for _, err := range errs {
			assert.Equal(t, want, cbsql.Outcome(err), err)
			assert.Equal(t, want, cbsql.Outcome(fmt.Errorf("wrapped: %w", err)), err)
		}
	}
}

func TestClassify(t *testing.T) {
	locked := errors.New("database is locked")
	s, b := &shape{wrap: shapes["old Execer"]}, cb.Must(cb.New("db"))
	db := open(t, cbsql.Connector(s, b, cbsql.Classify(func(err error) cb.Outcome {
		if errors.Is(err, locked) {
			return cb.Failure
		}
		return cb.Success
	})))
	for _, s.err = range []error{locked, io.ErrUnexpectedEOF, context.Canceled} {
		_, err := db.Exec("plain", 1)
		assert.Equal(t, s.err, err)
	}
	assert.Equal(t, cb.Totals{Failures: 1, Successes: 1, Ignored: 2}, b.Totals())
}

func TestAPanicIsAFailure(t *testing.T) {
	b := cb.Must(cb.New("db"))
	db := open(t, cbsql.Connector(&shape{wrap: shapes["old Execer"], err: errPanic}, b))
	assert.PanicsWithValue(t, errPanic, func() { _, _ = db.Exec("plain", 1) })
	assert.EqualValues(t, 1, b.Totals().Failures)
}

func TestStatementsThatEndATransactionAreNotRefused(t *testing.T) {
	b := cb.Must(cb.New("db"))
	db := open(t, cbsql.Connector(&shape{wrap: shapes["skipping"]}, b))
	require.NoError(t, db.Ping())
	b.SetMode(cb.ForcedOpen)
	for query, refused := range map[string]bool{
		"COMMIT": false, "\n rollback to savepoint a;\n": false, "End": false,
		"": true, "committed": true, "select 'commit'": true, "commit; delete from t": true,
	} {
		_, err := db.Exec(query, 1)
		assert.Equal(t, refused, err != nil, query)
	}
}

func TestNilArgumentsFailAtOnce(t *testing.T) {
	assert.Panics(t, func() { cbsql.Connector(new(shape), nil) })
	assert.Panics(t, func() { cbsql.Connector(nil, cb.Must(cb.New("db"))) })
	assert.Panics(t, func() { cbsql.GuardedConnector(new(shape), nil) })
	assert.Panics(t, func() { cbsql.KeyedConnector[string](new(shape), nil, nil) })
}
