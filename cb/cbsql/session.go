package cbsql

import (
	"context"
	"database/sql/driver"
	"errors"
)

// database/sql keeps a connection after a cancelled transaction only if it has
// both ResetSession and IsValid, so a wrapper has both only if the driver does. It
// always has one, to learn when the connection has been in the pool.
type (
	resetting  struct{ *conn }
	validating struct{ *conn }
	reusable   struct{ resetting }
)

func wrapConn(inner driver.Conn, connector *connector) driver.Conn {
	c := &conn{inner: inner, connector: connector}
	_, resets := inner.(driver.SessionResetter)
	_, validates := inner.(driver.Validator)
	switch {
	case resets && validates:
		return reusable{resetting{c}}
	case validates:
		return validating{c}
	}
	return resetting{c}
}

func (c validating) IsValid() bool { return c.isValid() }
func (c reusable) IsValid() bool   { return c.isValid() }

func (c *conn) isValid() bool {
	c.pooled = true
	return c.inner.(driver.Validator).IsValid()
}

// ResetSession comes before the call that the connection was fetched for, and in
// pgx it may ping the server. So it can be where an outage is felt, and unless the
// breaker is closed it is put off until a call has been admitted.
func (c resetting) ResetSession(ctx context.Context) error {
	c.pooled = true
	if _, c.resetDue = c.inner.(driver.SessionResetter); !c.resetDue {
		return nil
	}
	if _, closed := c.connector.closed(ctx); !closed {
		return nil
	}
	if limit := c.connector.stack.Config().Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	err := c.resetIfDue(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		permit := c.connector.witness(ctx)
		permit.Finish(ctx, reportOf(ctx, err, c.connector.classify))
	}
	return err
}

func (c *conn) resetIfDue(ctx context.Context) error {
	if !c.resetDue {
		return nil
	}
	c.resetDue = false
	return c.inner.(driver.SessionResetter).ResetSession(ctx)
}
