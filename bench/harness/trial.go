package harness

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A Trial is a case's breakers, warmed up and ready to be timed any number of
// times. Close it afterwards.
type Trial struct {
	c    Case
	hot  Subject
	loop Loop
	stop func()
}

// Prepare builds the breakers. The implementation must offer the case.
func Prepare(c Case, impl Impl) *Trial {
	subjects, stop := impl.Build(c, c.Script())
	t := &Trial{c: c, hot: subjects[0], loop: subjects[0].Loop, stop: stop}
	switch {
	case c.Cold > 0:
		t.loop = amongCold(t.loop, subjects[1:])
	case c.Work > 0:
		t.loop = afterWork(t.loop, c.Work)
	}
	// The warm-up fills the window, and gives each cold breaker its first call.
	t.loop(0, max(len(Script{}), 2*c.Cold, c.Config().CountWindow))
	return t
}

// Close releases the breakers.
func (t *Trial) Close() { t.stop() }

func amongCold(hot Loop, subjects []Subject) Loop {
	// The stride is a prime, so that neighbours in memory are not called in turn.
	const stride = 7919
	cold := make([]Loop, len(subjects))
	for i := range cold {
		cold[i] = subjects[int64(i)*stride%int64(len(cold))].Loop
	}
	var callers atomic.Uint32
	return func(from, to int) (rejected int) {
		next := int(uint64(callers.Add(1)) * stride * stride % uint64(len(cold)))
		for i := from; i < to; i++ {
			if i%2 == 0 {
				rejected += hot(i, i+1)
				continue
			}
			rejected += cold[next](i, i+1)
			if next++; next == len(cold) {
				next = 0
			}
		}
		return rejected
	}
}

func afterWork(call Loop, multiplications int) Loop {
	return func(from, to int) (rejected int) {
		x := uint64(from)
		for i := from; i < to; i++ {
			x = work(x, multiplications)
			rejected += call(i, i+1)
		}
		return rejected
	}
}

//go:noinline
func work(x uint64, multiplications int) uint64 {
	for range multiplications {
		x = x*6364136223846793005 + 1442695040888963407
	}
	return x
}

// Run makes that many calls, and returns an error if the breaker was not in the
// case's phase for them.
func (t *Trial) Run(calls int) error {
	goroutines := t.c.Goroutines
	if goroutines == 0 {
		goroutines = runtime.GOMAXPROCS(0)
	}
	return t.share(calls, goroutines, func(_, n int) int { return t.loop(0, n) })
}

// share splits the calls evenly among goroutines that start together. Each is
// told how many calls went to those before it, and its own number of calls.
func (t *Trial) share(calls, goroutines int, caller func(before, n int) (rejected int)) error {
	if t.c.Scraper {
		defer t.scrape()()
	}
	var (
		rejected atomic.Int64
		callers  sync.WaitGroup
	)
	start := make(chan struct{})
	for before, left := 0, goroutines; left > 0; left-- {
		from, n := before, (calls-before)/left
		before += n
		callers.Go(func() {
			<-start
			rejected.Add(int64(caller(from, n)))
		})
	}
	close(start)
	callers.Wait()
	return t.check(calls, int(rejected.Load()))
}

func (t *Trial) scrape() (stop func()) {
	var (
		stopped atomic.Bool
		scraper sync.WaitGroup
	)
	scraper.Go(func() {
		for !stopped.Load() {
			t.hot.Scrape()
			runtime.Gosched()
		}
	})
	return func() {
		stopped.Store(true)
		scraper.Wait()
	}
}

func (t *Trial) check(calls, rejected int) error {
	least, most, closed := 0, 0, false
	switch t.c.Phase {
	case Closed:
		closed = true
	case Open, Probing:
		if t.c.Mode != cb.MetricsOnly {
			least, most = calls, calls
		}
	case Ramping:
		// About nine calls in ten are rejected. Too few calls prove nothing.
		const enough = 500
		least, most, closed = calls/2-enough, calls-calls/20+enough, true
	case Flapping:
		return t.checkFlapping()
	}
	if rejected < least || rejected > most {
		return fmt.Errorf("%s: %d of %d calls were rejected, want %d to %d", t.c.Name, rejected, calls, least, most)
	}
	if t.hot.Closed() != closed {
		return fmt.Errorf("%s: the breaker ended in the wrong state", t.c.Name)
	}
	return nil
}

// checkFlapping follows the script call by call until the breaker has changed
// state both ways.
func (t *Trial) checkFlapping() error {
	const patience = 5 * time.Second
	began, was, changes := time.Now(), t.hot.Closed(), 0
	for i := 0; changes < 2; {
		if time.Since(began) > patience {
			return errors.New(t.c.Name + ": the breaker is not flapping")
		}
		i += 1 - t.loop(i, i+1)
		if closed := t.hot.Closed(); closed != was {
			was = closed
			changes++
		}
	}
	return nil
}
