package flight

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
)

// Shape is what can be told about a call from its silence.
type Shape uint8

const (
	// Sized is a body of known length. If nothing comes, it has stalled.
	Sized Shape = iota
	// Unsized is a body that may be a stream, and so may have nothing to say.
	Unsized
	// Stream is like Unsized, but its holder may have good reason not to read.
	Stream
	// Served is a handler that has sent a good status, and is healthy for as long as it runs.
	Served
)

// longestPatience is the most time that a watch takes over a verdict.
const longestPatience = 5 * time.Second

// Call is an attempt in flight. Set its fields before sharing it; its methods
// are then safe for concurrent use, with one read at a time.
type Call struct {
	Attempt guard.Attempt
	Shape   Shape

	reads atomic.Uint64
	stage atomic.Uint32
	// unheard is set while a stream that is a probe keeps its slot.
	unheard atomic.Bool
	timer   atomic.Pointer[time.Timer]
}

// The stages only spare work. The Attempt decides whose report counts.
const (
	running = iota
	settled
	finished
)

// Opened stops timing a stream, as a server may rightly say nothing for hours.
//
// A stream opens without a word from the server, so a probe keeps its slot until
// Heard; otherwise a half-open breaker would admit every stream. It cannot under
// SlowCalls, where to keep the slot is to be timed.
func (c *Call) Opened() {
	if c.Attempt.Probe() && c.Attempt.Breaker().Config().SlowOver == 0 {
		c.unheard.Store(true)
	} else {
		c.Attempt.Answered()
	}
	if c.Attempt.Probe() {
		c.Watch()
	}
}

// Heard notes that the server has spoken on an opened stream.
func (c *Call) Heard() {
	if c.unheard.Load() && c.unheard.Swap(false) {
		c.Attempt.Answered()
	}
}

// progress is twice the number of reads that brought data, plus one while a read waits.
type progress uint64

func (p progress) waiting() bool     { return p%2 == 1 }
func (p progress) delivered() uint64 { return uint64(p / 2) }

func (c *Call) progress() progress { return progress(c.reads.Load()) }

// BeginRead notes that the holder is waiting for data.
func (c *Call) BeginRead() { c.reads.Add(1) }

// EndRead notes that the wait is over, and whether data came.
func (c *Call) EndRead(delivered bool) {
	if delivered {
		c.reads.Add(1)
	} else {
		c.reads.Add(^uint64(0))
	}
}

// Waiting reports whether a read is in progress.
func (c *Call) Waiting() bool { return c.progress().waiting() }

// Settled reports whether the call's outcome has been reported.
func (c *Call) Settled() bool { return c.stage.Load() != running }

// Settle reports the call's error, if it is the first to do so, and frees its
// slots. The attempt's context lives on until Finish.
func (c *Call) Settle(err error) {
	defer c.reach(settled)
	c.Attempt.Settle(c.verdict(err))
}

// Finish is Settle, and also ends the attempt's context.
func (c *Call) Finish(err error) {
	if c.stage.Load() != finished {
		defer c.reach(finished)
		c.Attempt.Finish(c.verdict(err))
	}
}

// verdict makes a success of a probe that was cancelled after data had come. That
// is the only way to end an endless stream, so a caller with short subscriptions
// could otherwise never recover.
func (c *Call) verdict(err error) error {
	if err != nil && c.Attempt.Probe() && c.Shape != Sized && c.progress().delivered() > 0 &&
		cb.OutcomeOf(c.Attempt.Context(), err, nil) == cb.Ignored {
		return nil
	}
	return err
}

// reach records a stage, and stops the watch.
func (c *Call) reach(stage uint32) {
	c.stage.Store(stage)
	if timer := c.timer.Load(); timer != nil {
		timer.Stop()
	}
}

// Watch sees to it that the call is settled even if it never ends. It must be
// called at most once.
//
// The watch looks twice in each ProbeLease, or in 5 s if that is less, and judges
// by what has happened between two looks.
func (c *Call) Watch() {
	if c.Settled() {
		return
	}
	patience := longestPatience
	if b := c.Attempt.Breaker(); b != nil {
		patience = min(patience, b.Config().ProbeLease)
	}
	every := max(patience/2, time.Millisecond)
	c.after(every, func() { c.look(every) })
}

func (c *Call) look(every time.Duration) {
	before := c.progress()
	c.after(every, func() {
		if c.succeeded(before, c.progress()) {
			c.Settle(nil)
		} else {
			c.look(every)
		}
	})
}

func (c *Call) after(d time.Duration, f func()) {
	timer := time.AfterFunc(d, f)
	c.timer.Store(timer)
	// Either reach sees this timer, or this sees that it has run.
	if c.Settled() {
		timer.Stop()
	}
}

// succeeded reports whether a call that has not ended is a success all the same.
func (c *Call) succeeded(before, now progress) bool {
	switch {
	case c.Shape <= Unsized && now == before && !now.waiting():
		// The dependency has answered, and the caller wants no more of it.
		return true
	case !c.Attempt.Probe():
		return false
	case c.Shape == Served || now.delivered() > before.delivered():
		return true
	}
	// Silence may be a hang. Where a length or a deadline will tell, let it.
	return c.Shape != Sized && !hasDeadline(c.Attempt.Context())
}

func hasDeadline(ctx context.Context) bool {
	_, ok := ctx.Deadline()
	return ok
}
