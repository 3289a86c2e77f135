package cbsql

import (
	"context"
	"database/sql/driver"
	"io"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/report"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Connector returns c with every statement sent through b. Beyond what b does it
// never blocks, and a healthy statement allocates only to wrap its rows.
func Connector(c driver.Connector, b *cb.Breaker, opts ...Option) driver.Connector {
	if b == nil {
		panic("cbsql: Connector with a nil breaker")
	}
	return newConnector(c, func(context.Context, string) *cb.Breaker { return b }, opts)
}

// KeyedConnector is Connector with the breaker of each call's key in set. The
// query is empty for what is not a statement: connecting, Ping, Begin and Commit.
func KeyedConnector[K comparable](c driver.Connector, set *keyed.Set[K], key func(ctx context.Context, query string) K, opts ...Option) driver.Connector {
	if set == nil || key == nil {
		panic("cbsql: KeyedConnector with a nil set or key function")
	}
	return newConnector(c, func(ctx context.Context, query string) *cb.Breaker { return set.Get(key(ctx, query)) }, opts)
}

// GuardedConnector is Connector for a stack and its breaker; see [Guard].
func GuardedConnector(c driver.Connector, stack *guard.Stack, opts ...Option) driver.Connector {
	if stack == nil {
		panic("cbsql: GuardedConnector with a nil stack")
	}
	return newConnector(c, func(context.Context, string) *cb.Breaker { return nil }, append([]Option{Guard(stack)}, opts...))
}

// Option is a setting of a connector.
type Option func(*connector)

// Classify judges errors in place of [Outcome], on which it can fall back. It is
// not asked about a cancellation or a rejection. Whatever it calls a failure, the
// breaker's or the stack's own Classify may still forgive. The driver's error may
// come wrapped, so use errors.Is and errors.As.
func Classify(judge func(error) cb.Outcome) Option {
	return func(c *connector) {
		if judge != nil {
			c.classify = judge
		}
	}
}

// Guard sends calls through the layers of stack. The breaker that the connector
// was given, or chooses from its set, takes the place of the stack's own.
//
// The stack retries connecting and nothing else: a statement that has failed may
// have run, and its connection is of no more use. A query keeps its slots and its
// Timeout until its rows are closed. A transaction as a whole has neither.
func Guard(stack *guard.Stack) Option { return func(c *connector) { c.stack = stack } }

type connector struct {
	// Embedding passes Driver on, so sql.DB.Driver returns the real one.
	driver.Connector
	// breaker returns nil for the stack's own.
	breaker  func(ctx context.Context, query string) *cb.Breaker
	stack    *guard.Stack
	classify func(error) cb.Outcome
}

func newConnector(inner driver.Connector, breaker func(context.Context, string) *cb.Breaker, opts []Option) *connector {
	if inner == nil {
		panic("cbsql: the driver's connector is nil")
	}
	c := &connector{Connector: inner, breaker: breaker, classify: Outcome}
	for _, opt := range opts {
		opt(c)
	}
	if c.stack == nil {
		c.stack = cb.Must(guard.New("sql"))
	}
	return c
}

// Connect counts only its failures. A server may take connections and fail every
// statement, so a connection made must not offset those, nor pass for a probe.
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	type result struct {
		conn driver.Conn
		err  error
	}
	last, refusal := guard.Run(ctx, c.stack.On(c.breaker(ctx, "")), func(ctx context.Context, _ int) (result, error) {
		conn, err := c.Connector.Connect(ctx)
		if err != nil {
			return result{err: err}, reportOf(ctx, err, c.classifyConnect)
		}
		return result{conn: conn}, report.Nothing
	}, func(unused result) {
		if unused.conn != nil {
			_ = unused.conn.Close()
		}
	})
	switch {
	case last.conn != nil:
		return wrapConn(last.conn, c), nil
	case last.err != nil:
		return nil, last.err
	}
	return nil, refusal
}

func (c *connector) classifyConnect(err error) cb.Outcome { return c.classify(&connectError{err}) }

// Close is called by sql.DB.Close.
func (c *connector) Close() error {
	if closer, ok := c.Connector.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// closed reports whether the breaker for what is not a statement is closed, and
// returns it if there is one.
func (c *connector) closed(ctx context.Context) (*cb.Breaker, bool) {
	b := c.stack.On(c.breaker(ctx, "")).Breaker()
	return b, b == nil || b.State() == cb.Closed
}

// witness returns a permit for work that goes ahead whatever the breaker says. If
// that is not closed, the permit is the zero one and the work is not counted.
func (c *connector) witness(ctx context.Context) (permit cb.Permit) {
	if b, closed := c.closed(ctx); closed && b != nil {
		permit, _ = b.Allow()
	}
	return permit
}
