package bench

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbsql"
)

// idleDriver does no work. A query's text is as long as the number of rows it returns.
type idleDriver struct{ driver.Conn }

func (d idleDriver) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (idleDriver) Driver() driver.Driver                          { return nil }
func (idleDriver) Close() error                                   { return nil }
func (idleDriver) ResetSession(context.Context) error             { return nil }

func (idleDriver) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return driver.ResultNoRows, nil
}

func (idleDriver) QueryContext(_ context.Context, query string, _ []driver.NamedValue) (driver.Rows, error) {
	return &idleRows{len(query)}, nil
}

type idleRows struct{ left int }

func (*idleRows) Columns() []string { return nil }
func (*idleRows) Close() error      { return nil }

func (r *idleRows) Next([]driver.Value) error {
	if r.left--; r.left < 0 {
		return io.EOF
	}
	return nil
}

// BenchmarkSQL times database/sql over a driver that does nothing, so the
// adapter's own cost is the difference from impl=none.
func BenchmarkSQL(b *testing.B) {
	read := func(rows int) func(*sql.DB) error {
		query := fmt.Sprintf("%*s", rows, "")
		return func(db *sql.DB) error {
			result, err := db.Query(query)
			if err != nil {
				return err
			}
			for result.Next() {
			}
			return result.Err()
		}
	}
	for _, c := range []struct {
		name string
		call func(*sql.DB) error
	}{
		{"exec", func(db *sql.DB) error { _, err := db.Exec("statement"); return err }},
		{"1-row", read(1)},
		{"1000-rows", read(1000)},
	} {
		for _, impl := range []string{"quickbreak", "none"} {
			b.Run("case="+c.name+"/impl="+impl, func(b *testing.B) {
				breaker, connector := cb.Must(cb.New("db")), driver.Connector(idleDriver{})
				if impl != "none" {
					connector = cbsql.Connector(connector, breaker)
				}
				b.ReportAllocs()
				b.RunParallel(func(pb *testing.PB) {
					// A pool each, or its lock would be all that is measured.
					db := sql.OpenDB(connector)
					defer db.Close()
					for pb.Next() {
						if err := c.call(db); err != nil {
							b.Error(err)
							return
						}
					}
				})
				if impl != "none" {
					require.EqualValues(b, b.N, breaker.Totals().Successes)
				}
			})
		}
	}
}
