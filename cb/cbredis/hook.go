package cbredis

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/internal/report"
)

type hook struct {
	// breaker returns nil for the stack's own.
	breaker   func(context.Context, redis.Cmder) *cb.Breaker
	classify  func(error) cb.Outcome
	retryable func(redis.Cmder) bool
	// stack has no layers unless layered.
	stack   *guard.Stack
	layered bool
	// node means that the client is one server of a cluster or a ring.
	node bool
}

func newHook(breaker func(context.Context, redis.Cmder) *cb.Breaker, opts []Option) *hook {
	h := &hook{breaker: breaker, classify: Outcome, retryable: ReadOnly}
	for _, opt := range opts {
		opt(h)
	}
	if h.layered = h.stack != nil; !h.layered {
		h.stack = cb.Must(guard.New("redis"))
	}
	return h
}

// DialHook adds nothing: a failed dial fails the command that needed it.
func (h *hook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (h *hook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		kind := kindOf(cmd)
		// A ring moves a shard's keys elsewhere when its PINGs fail. That is for
		// the server's state to decide, and not the breaker's.
		if kind == housekeeping || h.passes(ctx) || h.node && cmd.Name() == "ping" {
			return next(ctx, cmd)
		}
		repeat := h.layered && h.mayRepeat(cmd)
		result, err := h.call(ctx, cmd, kind, repeat, func(ctx context.Context, _ int) (sent, error) {
			err := next(ctx, cmd)
			return sent{true, err}, h.report(ctx, kind, err)
		})
		return result.or(err)
	}
}

func (h *hook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, cmds []redis.Cmder) error {
		kind, first := kindOfPipeline(cmds)
		if kind == housekeeping || h.passes(ctx) {
			return next(ctx, cmds)
		}
		// A cluster has already queued a node's failed pipeline to be sent again.
		repeat := h.layered && !h.node && !slices.ContainsFunc(cmds, func(cmd redis.Cmder) bool { return !h.mayRepeat(cmd) })
		result, err := h.call(ctx, first, kind, repeat, func(ctx context.Context, n int) (sent, error) {
			if n > 1 {
				setErrs(cmds, nil)
			}
			err := next(ctx, cmds)
			return sent{true, err}, h.reportPipeline(ctx, kind, cmds, err)
		})
		if !result.made {
			// go-redis leaves it to the hook to tell each command.
			setErrs(cmds, err)
		}
		return result.or(err)
	}
}

func setErrs(cmds []redis.Cmder, err error) {
	for _, cmd := range cmds {
		cmd.SetErr(err)
	}
}

// mayRepeat refuses MULTI because a transaction's WATCH does not outlive its first try.
func (h *hook) mayRepeat(cmd redis.Cmder) bool {
	return h.retryable(cmd) && !cmd.NoRetry() && cmd.Name() != "multi"
}

// sent is how the last attempt at a call went, if one was made.
type sent struct {
	made bool
	err  error
}

func (s sent) or(refusal error) error {
	if s.made {
		return s.err
	}
	return refusal
}

// call takes send through the breaker for cmd, and any other layers.
func (h *hook) call(ctx context.Context, cmd redis.Cmder, kind kind, repeat bool, send guard.Try[sent]) (sent, error) {
	b := h.breaker(ctx, cmd)
	// The client's OnConnect may send any command from inside this one. It must not
	// ask for a probe or a slot that this one holds. A closed breaker has neither,
	// so a healthy call is spared the allocation.
	try := func(ctx context.Context, n int) (sent, error) {
		if h.layered || b.State() != cb.Closed {
			ctx = &passing{ctx, h}
		}
		return send(ctx, n)
	}
	if kind == blocking {
		return block(ctx, h.stack.On(b), try)
	}
	return guard.Run(ctx, h.stack.On(b).Retryable(repeat), try, nil)
}

// block makes a call that may wait for ever, so it is not timed and holds no probe's slot.
func block(ctx context.Context, stack *guard.Stack, try guard.Try[sent]) (sent, error) {
	attempt, err := stack.Timed(false).Acquire(ctx)
	if err != nil {
		return sent{}, err
	}
	defer attempt.Finish(report.Panic)
	attempt.Answered()
	result, err := try(attempt.Context(), 1)
	attempt.Finish(err)
	return result, err
}

func (h *hook) report(ctx context.Context, kind kind, err error) error {
	switch {
	case err == nil:
		return nil
	case kind == blocking && (ctx.Err() != nil || report.PastDeadline(ctx)) && !dialling(err):
		// Running out of time is how a wait on an empty queue ends.
		return report.Nothing
	}
	return report.Of(ctx, err, h.classify)
}

// dialling reports whether err came before there was a connection to wait on.
func dialling(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}

// reportPipeline looks for a failure in every command, since a pipeline's own
// error is only the first, and that may be a miss.
func (h *hook) reportPipeline(ctx context.Context, kind kind, cmds []redis.Cmder, err error) error {
	worst := h.report(ctx, kind, err)
	for _, cmd := range cmds {
		if worst != nil && worst != report.Nothing { //nolint:errorlint // it is never wrapped
			break
		}
		if r := h.report(ctx, kind, cmd.Err()); r != nil {
			worst = r
		}
	}
	return worst
}
