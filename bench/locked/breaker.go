package locked

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Lock is the kind of lock that guards a breaker.
type Lock uint8

// The two designs.
const (
	Mutex Lock = iota
	RWMutex
)

// Breaker is a circuit breaker behind a lock. Both designs are the one type, so
// that a caller reaches either without an interface.
type Breaker struct {
	lock  Lock
	epoch time.Time

	mu sync.Mutex
	rw sync.RWMutex
	// Holders of the read lock count here, and the next writer folds it into m.
	successes, rejected atomic.Uint64
	m                   machine
}

// New returns a closed breaker with the settings of a cb.Template or cb.Breaker.
func New(lock Lock, c cb.Config) (*Breaker, error) {
	if c.Stall != 0 || c.RampUp != 0 || c.HonorRetryAfter != 0 {
		return nil, errors.New("locked: Stall, RampUp and HonorRetryAfter are not implemented")
	}
	b := &Breaker{lock: lock, epoch: time.Now(), m: machine{config: c, window: newWindow(&c)}}
	b.m.close(0)
	return b, nil
}

// An instant is the time of one operation, read at most once and only if needed.
type instant struct {
	epoch *time.Time
	at    time.Duration
}

func (b *Breaker) instant() instant { return instant{epoch: &b.epoch} }

func (i *instant) get() time.Duration {
	if i.epoch != nil {
		i.at, i.epoch = time.Since(*i.epoch), nil
	}
	return i.at
}

func (b *Breaker) acquire() {
	if b.lock == Mutex {
		b.mu.Lock()
		return
	}
	b.rw.Lock()
	if n := b.successes.Load(); n > 0 {
		b.successes.Store(0)
		b.m.total.Successes += n
		if b.m.window.timed() {
			b.m.window.addToBucket(cb.Counts{Successes: n})
		}
	}
}

func (b *Breaker) release() {
	if b.lock == Mutex {
		b.mu.Unlock()
	} else {
		b.rw.Unlock()
	}
}

// Permit is leave to make one call.
type Permit struct {
	b             *Breaker
	period, probe uint64
	start         time.Duration
}

// Allow returns a permit, or cb.ErrOpen.
func (b *Breaker) Allow() (Permit, error) {
	now := b.instant()
	if b.m.config.SlowOver > 0 {
		now.get()
	}
	if b.lock == RWMutex {
		b.rw.RLock()
		closed, period := b.m.state == cb.Closed, b.m.period
		waiting := !closed && b.m.waiting(now.get())
		b.rw.RUnlock()
		if closed {
			return Permit{b: b, period: period, start: now.at}, nil
		}
		if waiting {
			b.rejected.Add(1)
			return Permit{}, cb.ErrOpen
		}
	}
	b.acquire()
	probe, admitted := uint64(0), true
	if b.m.state != cb.Closed {
		probe, admitted = b.m.admitProbe(now.get())
	}
	period := b.m.period
	b.release()
	if !admitted {
		return Permit{}, cb.ErrOpen
	}
	return Permit{b: b, period: period, probe: probe, start: now.at}, nil
}

// Done reports the call's error, nil for a success. A second report does nothing.
func (p *Permit) Done(err error) { p.finish(context.Background(), err) }

func (p *Permit) finish(ctx context.Context, err error) {
	b := p.b
	if b == nil {
		return
	}
	p.b = nil
	m, now := &b.m, b.instant()
	if m.config.Buckets > 0 {
		now.get()
	}
	o := outcome{slow: m.config.SlowOver > 0 && now.get()-p.start > m.config.SlowOver}
	ignored := false
	if err != nil {
		judged := cb.OutcomeOf(ctx, err, nil)
		ignored = judged == cb.Ignored && (!o.slow || !errors.Is(err, context.Canceled))
		o.failed = judged != cb.Success
	}
	if b.lock == RWMutex && o == (outcome{}) && b.succeedShared(p.period, now.at) {
		return
	}

	b.acquire()
	switch {
	case ignored:
		m.total.Ignored++
	case o.failed:
		m.total.Failures++
	default:
		m.total.Successes++
	}
	switch {
	case p.period != m.period:
	case m.state == cb.HalfOpen:
		if m.freeSlot(p.probe); !ignored {
			m.recordProbe(o, &now)
		}
	case !ignored:
		m.record(o, &now)
	}
	b.release()
}

// succeedShared counts a success under the read lock, if it changes nothing else.
func (b *Breaker) succeedShared(period uint64, now time.Duration) bool {
	m := &b.m
	b.rw.RLock()
	plain := m.state == cb.Closed && m.period == period && m.streak == 0 && m.window.absorbs(now, m.config.MinCalls)
	if plain {
		b.successes.Add(1)
	}
	b.rw.RUnlock()
	return plain
}

var errAbandoned = errors.New("locked: the call did not return")

// Do runs fn if the breaker admits it. A panic in fn is a failure.
func (b *Breaker) Do(ctx context.Context, fn func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	permit, err := b.Allow()
	if err != nil {
		return err
	}
	defer permit.Done(errAbandoned)
	err = fn(ctx)
	permit.finish(ctx, err)
	return cb.Unmark(err)
}

// TripFor opens the breaker for exactly wait.
func (b *Breaker) TripFor(wait time.Duration) {
	b.acquire()
	defer b.release()
	b.m.open(time.Since(b.epoch) + wait)
}

// State returns the state. It notices that a wait is over.
func (b *Breaker) State() cb.State {
	if b.lock == RWMutex {
		b.rw.RLock()
		state := b.m.state
		b.rw.RUnlock()
		if state != cb.Open {
			return state
		}
	}
	b.acquire()
	defer b.release()
	if b.m.state == cb.Open {
		b.m.endWait(time.Since(b.epoch))
	}
	return b.m.state
}

// Stats returns the State, Window and Total of a reading.
func (b *Breaker) Stats() cb.Stats {
	now := time.Since(b.epoch)
	b.acquire()
	defer b.release()
	if b.m.endWait(now); b.m.state == cb.Closed {
		b.m.window.slide(now)
	}
	total := b.m.total
	total.Rejected += b.rejected.Load()
	return cb.Stats{State: b.m.state, Window: b.m.window.sum, Total: total}
}
