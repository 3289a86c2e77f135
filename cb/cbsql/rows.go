package cbsql

import (
	"database/sql/driver"
	"io"
	"reflect"

	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

// rows carry their query's call, since a result can still be cut short. Where the
// driver lacks an optional method they answer as database/sql would have.
type rows struct {
	driver.Rows
	conn *conn
	call call
}

func (r *rows) Next(dest []driver.Value) error { return r.note(r.Rows.Next(dest)) }

func (r *rows) note(err error) error {
	if err != nil && err != io.EOF { //nolint:errorlint // database/sql compares it so
		r.conn.settle(&r.call, err)
	}
	return err
}

func (r *rows) Close() error {
	defer r.call.Finish(report.Panic)
	err := r.Rows.Close()
	if err != nil && r.call.ctx.Err() != nil {
		// No read has failed, so the time ran out on the caller's side.
		r.call.Settle(report.Nothing)
	} else {
		r.conn.settle(&r.call, err)
	}
	return err
}

func (r *rows) HasNextResultSet() bool {
	inner, ok := r.Rows.(driver.RowsNextResultSet)
	return ok && inner.HasNextResultSet()
}

func (r *rows) NextResultSet() error {
	if inner, ok := r.Rows.(driver.RowsNextResultSet); ok {
		return r.note(inner.NextResultSet())
	}
	return io.EOF
}

func (r *rows) ColumnTypeScanType(index int) reflect.Type {
	if inner, ok := r.Rows.(driver.RowsColumnTypeScanType); ok {
		return inner.ColumnTypeScanType(index)
	}
	return reflect.TypeFor[any]()
}

func (r *rows) ColumnTypeDatabaseTypeName(index int) string {
	if inner, ok := r.Rows.(driver.RowsColumnTypeDatabaseTypeName); ok {
		return inner.ColumnTypeDatabaseTypeName(index)
	}
	return ""
}

func (r *rows) ColumnTypeLength(index int) (length int64, known bool) {
	if inner, ok := r.Rows.(driver.RowsColumnTypeLength); ok {
		return inner.ColumnTypeLength(index)
	}
	return 0, false
}

func (r *rows) ColumnTypeNullable(index int) (nullable, known bool) {
	if inner, ok := r.Rows.(driver.RowsColumnTypeNullable); ok {
		return inner.ColumnTypeNullable(index)
	}
	return false, false
}

func (r *rows) ColumnTypePrecisionScale(index int) (precision, scale int64, known bool) {
	if inner, ok := r.Rows.(driver.RowsColumnTypePrecisionScale); ok {
		return inner.ColumnTypePrecisionScale(index)
	}
	return 0, 0, false
}
