package cbsql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

// A call is work that has been admitted on a connection. Moving one leaves the
// zero call behind, on which a deferred Finish does nothing.
type call struct {
	guard.Attempt
	ctx context.Context
	// first means that the connection has done nothing since it left the pool.
	first bool
}

// A detour is a call that the driver answered with driver.ErrSkip, which
// database/sql then makes as Prepare and a statement. The call is kept through
// those steps, so that one query asks the breaker once.
type detour struct {
	call  call
	query string
	// done tells the caller from another that shares the transaction.
	done <-chan struct{}
}

// admit fills in k, which the caller must finish, or returns why it may not go ahead.
func (c *conn) admit(ctx context.Context, query string, k *call) (err error) {
	if d := c.detour; d != nil && d.query == query && d.done == ctx.Done() {
		*k, c.detour = d.call, nil
		return nil
	}
	c.endDetour()

	k.Attempt, err = c.connector.stack.On(c.connector.breaker(ctx, query)).Acquire(ctx)
	switch {
	case err == nil:
		k.ctx = k.Context()
	case guard.Refused(err) && endsTransaction(query):
		k.ctx = ctx
	default:
		return err
	}
	k.first, c.pooled = c.pooled, false
	if err := c.resetIfDue(k.ctx); errors.Is(err, driver.ErrBadConn) {
		c.settle(k, err)
		return err
	}
	return nil
}

// endsTransaction spots a transaction that is run by statements on a sql.Conn.
// Refusing its end would put the connection in the pool with its locks held.
func endsTransaction(query string) bool {
	query = strings.TrimRight(query, "; \t\r\n")
	for word := range strings.FieldsSeq(query) {
		ends := func(verb string) bool { return strings.EqualFold(word, verb) }
		return (ends("commit") || ends("rollback") || ends("end") || ends("abort")) && !strings.Contains(query, ";")
	}
	return false
}

func (c *conn) startDetour(ctx context.Context, query string, k *call) {
	c.detour, *k = &detour{*k, query, ctx.Done()}, call{}
}

func (c *conn) endDetour() {
	if c.detour != nil {
		c.detour.call.Finish(report.Nothing)
		c.detour = nil
	}
}

// settle reports how a call went. It leaves the call's context alive.
func (c *conn) settle(k *call, err error) {
	switch {
	case err == nil:
		k.Settle(nil)
	case k.first && errors.Is(err, driver.ErrBadConn) && k.ctx.Err() == nil:
		// The connection died in the pool, perhaps long ago. database/sql goes on
		// to another, and in the end to a new one, which tells how the server is now.
		k.Settle(report.Nothing)
	default:
		k.Settle(reportOf(k.ctx, err, c.connector.classify))
	}
}

// settleStep is settle for Prepare and Begin. Their success counts for nothing, or
// it would offset the failures of the statements that they lead to.
func (c *conn) settleStep(k *call, err error) {
	if err == nil {
		k.Settle(report.Nothing)
	} else {
		c.settle(k, err)
	}
}

// reportOf makes a timeout look like one. Drivers disguise it: as a bad
// connection, or as the server's word that the query was cancelled.
func reportOf(ctx context.Context, err error, classify func(error) cb.Outcome) error {
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && !errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: %w", context.DeadlineExceeded, err)
	}
	return report.Of(ctx, err, classify)
}

// exec makes a call that is over when do returns.
func (c *conn) exec(ctx context.Context, query string, do func(context.Context) (driver.Result, error)) (driver.Result, error) {
	var k call
	defer k.Finish(report.Panic)
	if err := c.admit(ctx, query, &k); err != nil {
		return nil, err
	}
	result, err := do(k.ctx)
	c.settleOrDetour(ctx, query, &k, err)
	return result, err
}

// query makes a call that lasts until its rows are closed.
func (c *conn) query(ctx context.Context, query string, do func(context.Context) (driver.Rows, error)) (driver.Rows, error) {
	var k call
	defer k.Finish(report.Panic)
	if err := c.admit(ctx, query, &k); err != nil {
		return nil, err
	}
	inner, err := do(k.ctx)
	if err != nil {
		c.settleOrDetour(ctx, query, &k, err)
		return nil, err
	}
	k.Answered()
	k.first = false
	r := &rows{Rows: inner, conn: c, call: k}
	k = call{}
	return r, nil
}

func (c *conn) settleOrDetour(ctx context.Context, query string, k *call, err error) {
	if err == driver.ErrSkip { //nolint:errorlint // database/sql compares it so
		c.startDetour(ctx, query, k)
	} else {
		c.settle(k, err)
	}
}
