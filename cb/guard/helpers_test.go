package guard_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

var (
	errDown     = errors.New("down")
	errNotFound = errors.New("not found")
	background  = context.Background()
)

func succeed(context.Context) error { return nil }
func fail(context.Context) error    { return errDown }

func hang(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

// busy is a dependency's request to come back later.
type busy time.Duration

func (busy) Error() string               { return "busy" }
func (b busy) RetryAfter() time.Duration { return time.Duration(b) }

func stack(t *testing.T, opts ...guard.Option) *guard.Stack {
	t.Helper()
	s, err := guard.New("test", opts...)
	require.NoError(t, err)
	return s
}

func breaker(opts ...cb.Option) *cb.Breaker { return cb.Must(cb.New("test", opts...)) }

func acquire(t *testing.T, s *guard.Stack) *guard.Attempt {
	t.Helper()
	a, err := s.Acquire(background)
	require.NoError(t, err)
	return &a
}

func always(f float64) guard.Option { return guard.Random(func() float64 { return f }) }

func seeded() guard.Option { return guard.Random(rand.New(rand.NewPCG(1, 2)).Float64) }

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(background, d)
	t.Cleanup(cancel)
	return ctx
}

// scene runs a subtest in virtual time.
func scene(t *testing.T, name string, play func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, play) })
}

// start runs a call until it blocks or ends, and returns where its error arrives.
func start(ctx context.Context, s *guard.Stack, fn func(context.Context) error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- s.Do(ctx, fn) }()
	synctest.Wait()
	return done
}

// tries returns how often one call ran fn, and its error.
func tries(ctx context.Context, s *guard.Stack, fn func(context.Context) error) (n int, err error) {
	err = s.Do(ctx, func(ctx context.Context) error {
		n++
		return fn(ctx)
	})
	return n, err
}

func assertIdle(t *testing.T, s *guard.Stack) {
	t.Helper()
	stats := s.Stats()
	assert.Zero(t, stats.Bulkhead.InFlight, "bulkhead slots")
	assert.Zero(t, stats.Bulkhead.Waiting, "places in the queue")
	assert.Zero(t, stats.Adaptive.InFlight, "adaptive slots")
	assert.Zero(t, stats.Retry.Retrying, "retry slots")
}
