package cbsql

import (
	"context"
	"database/sql/driver"
)

// A stmt passes on NumInput, and the Exec and Query that database/sql never calls
// once there are the forms with a context.
type stmt struct {
	driver.Stmt
	conn *conn
	text string
}

// convertingStmt is apart because having ColumnConverter changes how
// database/sql treats arguments, whatever it returns.
type convertingStmt struct{ *stmt }

func wrapStmt(inner driver.Stmt, c *conn, query string) driver.Stmt {
	s := &stmt{inner, c, query}
	if _, ok := inner.(driver.ColumnConverter); ok { //nolint:staticcheck // drivers still have it
		return convertingStmt{s}
	}
	return s
}

func (s convertingStmt) ColumnConverter(index int) driver.ValueConverter {
	return s.Stmt.(driver.ColumnConverter).ColumnConverter(index) //nolint:staticcheck // as above
}

// CheckNamedValue hides the connection's from database/sql, so it falls back on that itself.
func (s *stmt) CheckNamedValue(arg *driver.NamedValue) error {
	if checker, ok := s.Stmt.(driver.NamedValueChecker); ok {
		return checker.CheckNamedValue(arg)
	}
	return check(s.conn.inner, arg)
}

// Close is all that follows Prepare on a detour whose arguments are wrong.
func (s *stmt) Close() error {
	s.conn.endDetour()
	return s.Stmt.Close()
}

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.exec(ctx, s.text, func(ctx context.Context) (driver.Result, error) {
		if inner, ok := s.Stmt.(driver.StmtExecContext); ok {
			return inner.ExecContext(ctx, args)
		}
		return positional(ctx, args, s.Exec)
	})
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.query(ctx, s.text, func(ctx context.Context) (driver.Rows, error) {
		if inner, ok := s.Stmt.(driver.StmtQueryContext); ok {
			return inner.QueryContext(ctx, args)
		}
		return positional(ctx, args, s.Query)
	})
}
