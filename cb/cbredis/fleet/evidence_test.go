package fleet

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
)

func TestExcessIsZeroExactlyAtTheRate(t *testing.T) {
	for percent := uint64(1); percent <= 100; percent++ {
		rate := float64(percent) / 100
		assert.Zero(t, excess(percent, 100, rate), rate)
		assert.Negative(t, excess(percent-1, 100, rate), rate)
	}
	assert.Positive(t, excess(2, 3, 2.0/3), "a rate that millionths cannot hold")
	assert.Negative(t, excess(0, 100, 1e-12))
	assert.Negative(t, excess(100, 100, 0), "a rule that is off")
}

func TestWhatIsReportedAndForHowLong(t *testing.T) {
	const two, withdrawn, nothing = "2 1000000 -2000000", "0 0 0", ""
	for name, c := range map[string]struct {
		option cb.Option
		then   func(*cb.Breaker)
		// want is the reports at 0, 6, 12 and 18 seconds.
		want [4]string
	}{
		"time window":  {cb.Defaults(), nil, [4]string{two, two, withdrawn, nothing}},
		"count window": {cb.CountWindow(50), nil, [4]string{two, two, withdrawn, nothing}},
		"open":         {cb.OpenFor(time.Hour, time.Hour), (*cb.Breaker).Trip, [4]string{two, two, withdrawn, nothing}},
		"forced open":  {cb.Defaults(), func(b *cb.Breaker) { b.SetMode(cb.ForcedOpen) }, [4]string{}},
		"no window":    {cb.Consecutive(5), nil, [4]string{}},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := cb.Must(cb.New("payments", c.option))
			for range 2 {
				permit, _ := b.Allow()
				permit.Record(cb.Failure)
			}
			if c.then != nil {
				c.then(b)
			}
			var l ledger
			var got [4]string
			for i := range got {
				if l = l.review(slices.Values([]*cb.Breaker{b})); l[b] != nil {
					if report, _, due := l[b].report(time.Now()); due {
						got[i] = report
					}
				}
				time.Sleep(6 * time.Second)
			}
			assert.Equal(t, c.want, got, name)
			assert.Empty(t, l.review(slices.Values([]*cb.Breaker{})), "a breaker that has gone is forgotten")
		})
	}
}
