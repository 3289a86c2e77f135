package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// MaxReplayCalls is the most calls that a Replay holds, at 24 bytes each.
const MaxReplayCalls = 10_000_000

// Replay is recorded calls, which one caller makes again at the same times and with
// the same results. Every failure that is admitted counts as doomed.
type Replay struct {
	name  string
	calls []recorded
}

type recorded struct {
	at, took time.Duration
	outcome  cb.Outcome
}

// newReplay takes calls in any order, timed from any origin. With ended, their
// times are those at which they finished.
func newReplay(name string, calls []recorded, ended bool) (*Replay, error) {
	if len(calls) == 0 {
		return nil, errors.New("there are no calls below the header")
	}
	byTime := func(a, b recorded) int { return cmp.Compare(a.at, b.at) }
	if calls[0].at > calls[len(calls)-1].at {
		// Newest first, and so are the calls that share a time.
		slices.Reverse(calls)
	}
	if !slices.ContainsFunc(calls, func(c recorded) bool { return c.at%time.Second != 0 }) {
		slices.SortStableFunc(calls, byTime)
		spread(calls)
	}
	if ended {
		for i := range calls {
			calls[i].at -= calls[i].took
		}
	}
	slices.SortStableFunc(calls, byTime)
	first := calls[0].at
	for i := range calls {
		calls[i].at -= first
	}
	return &Replay{name: name, calls: calls}, nil
}

// spread spaces the calls of each whole second evenly over it. Left as they were
// logged they would all start before any had finished, and no breaker could act.
func spread(calls []recorded) {
	for len(calls) > 0 {
		n := 1
		for n < len(calls) && calls[n].at == calls[0].at {
			n++
		}
		for i := range n {
			calls[i].at += time.Second * time.Duration(i) / time.Duration(n)
		}
		calls = calls[n:]
	}
}

// Title returns the name that the replay was read under.
func (r *Replay) Title() string { return r.name }

func (r *Replay) begin(uint64) (world, *layout, error) {
	if len(r.calls) == 0 {
		return nil, nil, fmt.Errorf("replay %q has no calls", r.name)
	}
	return &playback{calls: r.calls}, &layout{length: r.calls[len(r.calls)-1].at, instances: 1, shards: 1, attempts: 1}, nil
}

// A playback is the world of a Replay. A retry meets the fate of the call that was
// recorded last before it.
type playback struct {
	calls []recorded
	next  int32
}

func (p *playback) arrive(r *request) (time.Duration, bool) {
	if int(p.next) == len(p.calls) {
		return 0, false
	}
	r.row = p.next
	p.next++
	return p.calls[r.row].at, true
}

func (p *playback) repeat(now time.Duration, r *request) {
	if r.row = p.next - 1; p.calls[r.row].at > now {
		r.row--
	}
}

func (p *playback) foresee(_ time.Duration, r *request) answer {
	c := p.calls[r.row]
	return answer{took: c.took, outcome: c.outcome, trouble: true}
}

func (*playback) send(time.Duration, *request) {}
