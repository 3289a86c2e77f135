package cbredis

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// Hook returns a hook that sends every command and pipeline through b. Beyond
// what b does, it never blocks and a healthy call allocates nothing.
func Hook(b *cb.Breaker, opts ...Option) redis.Hook {
	if b == nil {
		panic("cbredis: Hook with a nil breaker")
	}
	return newHook(func(context.Context, redis.Cmder) *cb.Breaker { return b }, opts)
}

// KeyedHook is Hook with the breaker of each command's key in set. A pipeline has
// the key of its first command, MULTI aside.
func KeyedHook[K comparable](set *keyed.Set[K], key func(context.Context, redis.Cmder) K, opts ...Option) redis.Hook {
	if set == nil || key == nil {
		panic("cbredis: KeyedHook with a nil set or key function")
	}
	return newHook(func(ctx context.Context, cmd redis.Cmder) *cb.Breaker { return set.Get(key(ctx, cmd)) }, opts)
}

// GuardedHook is Hook for a stack and its breaker; see [Guard].
func GuardedHook(stack *guard.Stack, opts ...Option) redis.Hook {
	if stack == nil {
		panic("cbredis: GuardedHook with a nil stack")
	}
	return newHook(func(context.Context, redis.Cmder) *cb.Breaker { return nil }, append([]Option{Guard(stack)}, opts...))
}

// Option is a setting of a hook.
type Option func(*hook)

// Classify judges errors in place of [Outcome], on which it can fall back. It is
// not asked about a cancellation or a rejection. Whatever it calls a failure, the
// breaker's or the stack's own Classify may still forgive.
func Classify(judge func(error) cb.Outcome) Option {
	return func(h *hook) {
		if judge != nil {
			h.classify = judge
		}
	}
}

// Guard sends calls through the layers of stack. The breaker that the hook was
// given, or chooses from its set, takes the place of the stack's own.
//
// The stack retries only what [Retryable] allows. Its Timeout needs the client's
// ContextTimeoutEnabled, and does not apply to a blocking command.
func Guard(stack *guard.Stack) Option { return func(h *hook) { h.stack = stack } }

// Retryable says which commands a stack may send again after a failure, when the
// server may already have run them. The default is [ReadOnly]. A pipeline is retried
// only if all its commands may be, and a transaction or a blocking command never.
func Retryable(safe func(redis.Cmder) bool) Option {
	return func(h *hook) {
		if safe != nil {
			h.retryable = safe
		}
	}
}
