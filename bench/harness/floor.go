package harness

import (
	"sync/atomic"
	"time"
)

// None is the harness with no breaker in it. Beside a breaker it shows what
// belongs to the load or the timer.
var None = reference("none", func(int, int) int { return 0 })

// Uncontended is the case in which to run the Floors.
var Uncontended = Case{Name: "case=uncontended"}

// Floors returns the costs that a call is made of: one uncontended atomic add,
// and one reading of the monotonic clock.
func Floors() []Impl {
	return []Impl{reference("atomic-add", atomicAdds), reference("clock-read", clockReads)}
}

func atomicAdds(from, to int) int {
	var own atomic.Uint64
	for range to - from {
		own.Add(1)
	}
	return to - from - int(own.Load())
}

var epoch = time.Now()

func clockReads(from, to int) int {
	for range to - from {
		_ = time.Since(epoch)
	}
	return 0
}

func reference(name string, loop Loop) Impl {
	subject := Subject{Loop: loop, Closed: func() bool { return true }}
	return Impl{
		Name:   name,
		Offers: func(c Case) bool { return c.Phase == Closed && !c.Scraper },
		Build:  OneByOne(func(Case, *Script) func() Subject { return func() Subject { return subject } }),
	}
}
