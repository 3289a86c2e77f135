package cbsql

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

// A tx never refuses to end. By then database/sql has marked the transaction as
// done, and would pool the connection with it still open.
type tx struct {
	inner     driver.Tx
	connector *connector
	// ctx is the caller's, and release frees the context that the driver was given.
	ctx     context.Context
	release context.CancelFunc
}

func (t *tx) Commit() error {
	defer t.release()
	permit := t.connector.witness(t.ctx)
	err := t.inner.Commit()
	permit.Finish(t.ctx, reportOf(t.ctx, err, t.connector.classify))
	return err
}

// Rollback is not counted: it mostly follows an error that has been.
func (t *tx) Rollback() error {
	defer t.release()
	return t.inner.Rollback()
}

func (c *conn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

func (c *conn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	var k call
	defer k.Finish(report.Panic)
	err := c.admit(ctx, "", &k)
	if err != nil {
		return nil, err
	}
	t := &tx{connector: c.connector, ctx: ctx, release: func() {}}
	if k.ctx.Done() == ctx.Done() {
		t.inner, err = c.begin(ctx, opts)
	} else {
		err = c.beginWithin(k.ctx, t, opts)
	}
	if c.settleStep(&k, err); err != nil {
		t.release()
		return nil, err
	}
	return t, nil
}

// beginWithin applies a stack's timeout to Begin alone. Drivers keep Begin's
// context for the whole transaction, so they get one that outlasts it.
func (c *conn) beginWithin(timeout context.Context, t *tx, opts driver.TxOptions) (err error) {
	var lasting context.Context
	lasting, t.release = context.WithCancel(t.ctx)
	disarm := context.AfterFunc(timeout, t.release)
	t.inner, err = c.begin(lasting, opts)
	switch {
	case disarm():
		return err
	case err == nil:
		_ = t.inner.Rollback()
	case !errors.Is(err, context.Canceled):
		return err
	}
	return timeout.Err()
}

var errTxOptions = errors.New("cbsql: the driver does not support isolation levels or read-only transactions")

func (c *conn) begin(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if inner, ok := c.inner.(driver.ConnBeginTx); ok {
		return inner.BeginTx(ctx, opts)
	}
	if opts != (driver.TxOptions{}) {
		return nil, errTxOptions
	}
	begun, err := c.inner.Begin() //nolint:staticcheck // old drivers have only this
	if err == nil && ctx.Err() != nil {
		_ = begun.Rollback()
		return nil, ctx.Err()
	}
	return begun, err
}
