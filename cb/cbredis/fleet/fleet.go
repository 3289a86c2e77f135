package fleet

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

const (
	// lifeIntervals is how many intervals a report or a trip stays news.
	lifeIntervals = 3
	// batch is the most reports in one script, during which Redis serves nobody else.
	batch = 100

	minInterval, maxInterval = 10 * time.Millisecond, time.Hour
)

// Fleet is one instance's membership of a fleet. It is also the fleet's Control.
type Fleet struct {
	*Control
	breakers *registry.Registry
	instance string
	interval time.Duration
	log      *slog.Logger

	overrides *overrides
	status    atomic.Pointer[Status]

	// syncing guards the fields below it.
	syncing sync.Mutex
	ledger  ledger
	// heard is the time up to which this instance has been told of trips.
	heard moment
	// revision is that of the overrides when they were last read, or nil.
	revision *string
}

// Option is a setting of a Fleet.
type Option func(*Fleet)

// Interval is the longest time between two syncs: 1 s by default, and from 10 ms
// to an hour. Give every instance the same, and well under the breakers' windows.
func Interval(d time.Duration) Option { return func(f *Fleet) { f.interval = d } }

// Logger receives a line when syncing fails or recovers, and when an override
// starts or ends. The default is slog.Default.
func Logger(log *slog.Logger) Option { return func(f *Fleet) { f.log = log } }

// New makes this instance a member of the fleet with the given name, for all the
// breakers that are or will be in the registry. Breakers are matched across
// instances by name. Nothing is sent before Run or Sync.
func New(client redis.Scripter, name string, breakers *registry.Registry, opts ...Option) (*Fleet, error) {
	control, err := NewControl(client, name)
	if err != nil {
		return nil, err
	}
	f := &Fleet{Control: control, breakers: breakers, instance: rand.Text()[:16], interval: time.Second, log: slog.Default()}
	for _, opt := range opts {
		opt(f)
	}
	switch {
	case breakers == nil:
		return nil, fmt.Errorf("fleet %q: the registry is nil", name)
	case f.log == nil:
		return nil, fmt.Errorf("fleet %q: Logger is nil", name)
	case f.interval < minInterval || f.interval > maxInterval:
		return nil, fmt.Errorf("fleet %q: Interval is %v, want from %v to %v", name, f.interval, minInterval, maxInterval)
	}
	f.log = f.log.With("fleet", name)
	f.overrides = newOverrides(breakers, f.log)
	f.status.Store(new(Status))
	return f, nil
}

// Status is how an instance's syncs have gone.
type Status struct {
	// LastSync is when one last succeeded.
	LastSync time.Time
	// Err is the latest one's error.
	Err error
	// Syncs counts them all, and Failures those with an error.
	Syncs, Failures uint64
	// Trips counts the times that the fleet has opened a breaker here.
	Trips uint64
}

// Status returns how syncs have gone so far. It never blocks.
func (f *Fleet) Status() Status { return *f.status.Load() }

// Run syncs until ctx ends. Overrides in force by then last their time.
func (f *Fleet) Run(ctx context.Context) {
	for ctx.Err() == nil {
		start := time.Now()
		err := f.Sync(ctx)
		select {
		case <-time.After(f.pause(err) - time.Since(start)):
		case <-ctx.Done():
		}
	}
}

// pause returns the time from one sync to the next. At 75% to 90% of the interval
// it spreads out instances that start together, and leaves time for the exchange.
// It is half that on an instance that has reason to expect a trip.
func (f *Fleet) pause(err error) time.Duration {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	pause := f.interval*3/4 + mathrand.N(f.interval*3/20)
	if err == nil && f.ledger.troubled() {
		return pause / 2
	}
	return pause
}

// Sync makes one exchange with Redis: it reports this instance's windows, and
// applies the fleet's trips and overrides. Run calls it.
func (f *Fleet) Sync(ctx context.Context) error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	// Even without Redis, a breaker that is new here gets the overrides in force.
	f.overrides.enforce()

	status := f.Status()
	revision, err := f.pool(ctx, &status)
	if err == nil {
		err = f.refresh(ctx, revision)
	}
	if err == nil || ctx.Err() == nil {
		f.note(&status, err)
	}
	f.status.Store(&status)
	return err
}

func (f *Fleet) life() time.Duration { return lifeIntervals * f.interval }

// pool sends the reports that are due in batches, and at least one batch, since
// the reply brings the trips and the overrides' revision.
func (f *Fleet) pool(ctx context.Context, status *Status) (revision string, err error) {
	f.ledger = f.ledger.review(f.pooled)
	pending := slices.Collect(maps.Keys(f.ledger))
	for {
		keys := []string{f.store.key("overrides"), f.store.key("trips"), f.store.key("since")}
		args := []any{f.instance, f.life().Milliseconds(), int64(f.heard)}
		now := time.Now()
		for sent := 0; sent < batch && len(pending) > 0; pending = pending[1:] {
			if report, minCalls, due := f.ledger[pending[0]].report(now); due {
				name := pending[0].Name()
				keys = append(keys, f.store.key("pool:"+name), f.store.key("next:"+name))
				args = append(args, name, minCalls, report)
				sent++
			}
		}
		exchange, cancel := context.WithTimeout(ctx, f.life())
		reply, err := f.store.run(exchange, syncScript, keys, args)
		cancel()
		if err != nil {
			return "", err
		}
		f.heard = reply.now
		for _, name := range reply.items {
			if b, ok := f.breakers.Breaker(name); ok && f.ledger.trip(b) {
				status.Trips++
			}
		}
		if len(pending) == 0 {
			return reply.revision, nil
		}
	}
}

// pooled yields the breakers whose windows are reported. A keyed.Pool's are not:
// it caps how many hosts are out, and the fleet's trips would get round that.
func (f *Fleet) pooled(yield func(*cb.Breaker) bool) {
	for e := range f.breakers.All() {
		if e.Breaker != nil && !yield(e.Breaker) {
			return
		}
		// Only a Set has a Limit.
		if e.Set != nil && e.Set.Config().Limit > 0 {
			for b := range e.Set.Breakers() {
				if !yield(b) {
					return
				}
			}
		}
	}
}

// refresh reads the overrides if they have changed, and puts back any that Redis has lost.
func (f *Fleet) refresh(ctx context.Context, revision string) error {
	if f.revision != nil && *f.revision == revision {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, f.life())
	defer cancel()
	records, reply, err := f.store.merge(ctx)
	if err != nil {
		return err
	}
	if lost := f.overrides.learn(records, reply.now); len(lost) > 0 {
		if records, reply, err = f.store.merge(ctx, lost...); err != nil {
			return err
		}
		f.overrides.learn(records, reply.now)
	}
	f.revision = &reply.revision
	return nil
}

func (f *Fleet) note(status *Status, err error) {
	switch {
	case err != nil && status.Err == nil:
		f.log.Warn("fleet sync is failing; breakers carry on locally", "error", err)
	case err == nil && status.Err != nil:
		f.log.Info("fleet sync has recovered")
	}
	status.Syncs++
	if status.Err = err; err == nil {
		status.LastSync = time.Now()
	} else {
		status.Failures++
	}
}
