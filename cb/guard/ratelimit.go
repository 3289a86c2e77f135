package guard

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/internal/atom"
)

// slowestRate keeps the time between turns within a time.Duration.
const slowestRate = 1e-9

type rateLimit struct {
	// mu makes reading the clock and using the reading one step. A rate.Limiter
	// that is given an older time after a newer one earns those tokens twice.
	mu      sync.Mutex
	limiter *rate.Limiter
	now     func() time.Time
	limited *RefusedError

	refused refusals
	waited  atom.Word
}

func (r *rateLimit) tune(p *plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.limiter == nil {
		r.limiter = rate.NewLimiter(rate.Limit(p.RateLimit), p.RateBurst)
		if r.now = p.core.now; r.now == nil {
			r.now = time.Now
		}
	}
	now := r.now()
	r.limiter.SetLimitAt(now, rate.Limit(p.RateLimit))
	r.limiter.SetBurstAt(now, p.RateBurst)
	r.limited = refusal(p.core.name, ErrRateLimited, cb.Ignored)
	r.limited.wait = time.Duration(float64(time.Second) / p.RateLimit)
}

// admit takes a turn, waiting for it up to longest.
func (r *rateLimit) admit(ctx context.Context, longest time.Duration) error {
	if longest > 0 {
		longest = min(longest, timeLeft(ctx)-1)
	}
	turn, wait, err := r.reserve(longest)
	if err != nil {
		r.refused.count()
		return err
	}
	if wait == 0 {
		return nil
	}
	r.waited.Add(1)
	if err = sleep(ctx, wait); err != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		turn.CancelAt(r.now())
	}
	return cb.Mark(err, cb.Ignored)
}

func (r *rateLimit) reserve(longest time.Duration) (turn rate.Reservation, wait time.Duration, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	if r.limiter.AllowN(now, 1) {
		return turn, 0, nil
	}
	// Cancelling a reservation does not always return its token, so none is made
	// for a call that will not wait.
	if longest <= 0 || (1-r.limiter.TokensAt(now))/float64(r.limiter.Limit()) > longest.Seconds() {
		return turn, 0, r.limited
	}
	turn = *r.limiter.ReserveN(now, 1)
	return turn, turn.DelayFrom(now), nil
}
