package cbsql_test

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
)

// These drivers have the shapes that pgx and lib/pq lack. The tests with those,
// on a real server, are in the module integration.

// A shape is a connector whose connections have some set of optional methods.
type shape struct {
	wrap func(oldConn) driver.Conn
	// err is what every statement returns, and connectErr what connecting does.
	err, connectErr error
	log             []string
}

func (s *shape) note(format string, args ...any) { s.log = append(s.log, fmt.Sprintf(format, args...)) }
func (s *shape) Driver() driver.Driver           { return nil }
func (s *shape) Close() error                    { s.note("close connector"); return nil }

func (s *shape) Connect(context.Context) (driver.Conn, error) {
	if s.note("connect"); s.connectErr != nil {
		return nil, s.connectErr
	}
	return s.wrap(oldConn{s}), nil
}

var shapes = map[string]func(oldConn) driver.Conn{
	"no optional method": func(c oldConn) driver.Conn { return c },
	"old Execer":         func(c oldConn) driver.Conn { return execerConn{c} },
	"skipping":           func(c oldConn) driver.Conn { return skippingConn{resettingConn{c}} },
	"resetting":          func(c oldConn) driver.Conn { return resettingConn{c} },
	"validating":         func(c oldConn) driver.Conn { return validatingConn{c} },
}

type oldConn struct{ *shape }

func (c oldConn) Close() error              { c.note("close"); return nil }
func (c oldConn) Begin() (driver.Tx, error) { c.note("begin"); return c, nil }
func (c oldConn) Commit() error             { c.note("commit"); return nil }
func (c oldConn) Rollback() error           { c.note("rollback"); return nil }

func (c oldConn) Prepare(query string) (driver.Stmt, error) {
	c.note("prepare %s", query)
	if query == "convert" {
		return convertingStmt{oldStmt(c)}, nil
	}
	return oldStmt(c), nil
}

type execerConn struct{ oldConn }

func (c execerConn) Exec(_ string, args []driver.Value) (driver.Result, error) {
	return oldStmt(c.oldConn).Exec(args)
}

func (c execerConn) Query(_ string, args []driver.Value) (driver.Rows, error) {
	return oldStmt(c.oldConn).Query(args)
}

type resettingConn struct{ oldConn }

func (c resettingConn) ResetSession(context.Context) error { c.note("reset"); return nil }

type validatingConn struct{ oldConn }

func (c validatingConn) IsValid() bool { c.note("validate"); return true }

// A skippingConn is like go-sql-driver/mysql's.
type skippingConn struct{ resettingConn }

func (c skippingConn) IsValid() bool { return validatingConn(c.resettingConn).IsValid() }

func (skippingConn) ExecContext(context.Context, string, []driver.NamedValue) (driver.Result, error) {
	return nil, driver.ErrSkip
}

func (skippingConn) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return nil, driver.ErrSkip
}

func (skippingConn) CheckNamedValue(arg *driver.NamedValue) error {
	if _, ok := arg.Value.(point); ok {
		return nil
	}
	return driver.ErrSkip
}

// point is an argument that database/sql cannot convert by itself.
type point struct{ x, y int }

type oldStmt struct{ *shape }

func (s oldStmt) Close() error  { s.note("close statement"); return nil }
func (s oldStmt) NumInput() int { return 1 }

func (s oldStmt) Exec(args []driver.Value) (driver.Result, error) {
	s.note("exec %#v", args)
	if errors.Is(s.err, errPanic) {
		panic(s.err)
	}
	return driver.RowsAffected(1), s.err
}

var errPanic = errors.New("in the driver")

func (s oldStmt) Query(args []driver.Value) (driver.Rows, error) {
	s.note("query %#v", args)
	return noRows{}, s.err
}

type convertingStmt struct{ oldStmt }

func (convertingStmt) ColumnConverter(int) driver.ValueConverter { return driver.String }

type noRows struct{}

func (noRows) Columns() []string         { return []string{"n"} }
func (noRows) Close() error              { return nil }
func (noRows) Next([]driver.Value) error { return io.EOF }
