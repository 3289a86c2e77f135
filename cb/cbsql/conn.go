package cbsql

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

// A conn has every optional method, and where the driver lacks one it does what
// database/sql would have done; see session.go for the two exceptions. database/sql
// never uses a connection, its statements or its rows from two goroutines at once.
type conn struct {
	inner     driver.Conn
	connector *connector
	detour    *detour
	// pooled means that the connection has been in the pool since its last call,
	// and resetDue that the driver has still to reset its session.
	pooled, resetDue bool
}

// Unwrap returns the driver's own connection, given the argument of the function
// passed to sql.Conn.Raw. What is done with that is neither refused nor counted.
// A connection that is not this package's comes back as it is.
func Unwrap(driverConn any) driver.Conn {
	if wrapper, ok := driverConn.(interface{ base() *conn }); ok {
		c := wrapper.base()
		_ = c.resetIfDue(context.Background()) // a bad connection shows itself when used
		return c.inner
	}
	inner, _ := driverConn.(driver.Conn)
	return inner
}

func (c *conn) base() *conn { return c }

func (c *conn) Close() error {
	c.endDetour()
	return c.inner.Close()
}

func (c *conn) Ping(ctx context.Context) error {
	pinger, ok := c.inner.(driver.Pinger)
	if !ok {
		return nil
	}
	_, err := c.exec(ctx, "", func(ctx context.Context) (driver.Result, error) { return nil, pinger.Ping(ctx) })
	return err
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	return c.exec(ctx, query, func(ctx context.Context) (driver.Result, error) {
		switch inner := c.inner.(type) {
		case driver.ExecerContext:
			return inner.ExecContext(ctx, query, args)
		case driver.Execer: //nolint:staticcheck // old drivers have only this
			return positional(ctx, args, func(args []driver.Value) (driver.Result, error) { return inner.Exec(query, args) })
		}
		return nil, driver.ErrSkip
	})
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return c.query(ctx, query, func(ctx context.Context) (driver.Rows, error) {
		switch inner := c.inner.(type) {
		case driver.QueryerContext:
			return inner.QueryContext(ctx, query, args)
		case driver.Queryer: //nolint:staticcheck // old drivers have only this
			return positional(ctx, args, func(args []driver.Value) (driver.Rows, error) { return inner.Query(query, args) })
		}
		return nil, driver.ErrSkip
	})
}

// CheckNamedValue lets any argument by if the driver runs only prepared
// statements. Those may accept more than the connection does, and check for themselves.
func (c *conn) CheckNamedValue(arg *driver.NamedValue) error {
	switch c.inner.(type) {
	case driver.ExecerContext, driver.QueryerContext, driver.Execer, driver.Queryer: //nolint:staticcheck // as above
		return check(c.inner, arg)
	}
	return nil
}

func check(inner driver.Conn, arg *driver.NamedValue) error {
	if checker, ok := inner.(driver.NamedValueChecker); ok {
		return checker.CheckNamedValue(arg)
	}
	return driver.ErrSkip
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	onDetour := c.detour != nil
	var k call
	defer k.Finish(report.Panic)
	if err := c.admit(ctx, query, &k); err != nil {
		return nil, err
	}
	inner, err := c.prepare(k.ctx, query)
	if err == nil && onDetour {
		c.startDetour(ctx, query, &k)
	} else {
		c.settleStep(&k, err)
	}
	if err != nil {
		return nil, err
	}
	return wrapStmt(inner, c, query), nil
}

func (c *conn) prepare(ctx context.Context, query string) (driver.Stmt, error) {
	if inner, ok := c.inner.(driver.ConnPrepareContext); ok {
		return inner.PrepareContext(ctx, query)
	}
	prepared, err := c.inner.Prepare(query)
	if err == nil && ctx.Err() != nil {
		_ = prepared.Close()
		return nil, ctx.Err()
	}
	return prepared, err
}

var errNamed = errors.New("cbsql: the driver does not support named parameters")

// positional calls a method from before there were contexts and named arguments.
func positional[T any](ctx context.Context, named []driver.NamedValue, old func([]driver.Value) (T, error)) (none T, err error) {
	args := make([]driver.Value, len(named))
	for i, arg := range named {
		if arg.Name != "" {
			return none, errNamed
		}
		args[i] = arg.Value
	}
	if err := ctx.Err(); err != nil {
		return none, err
	}
	return old(args)
}
