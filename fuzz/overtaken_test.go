package fuzz

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/quickbreak-go/quickbreak/cb"
)

// A window whose period has ended reads as nonsense. The clock holds an outcome
// up while that happens, which stress alone very rarely does.
func TestStressAnOvertakenOutcomeOffersNoVerdict(t *testing.T) {
	w := &world{now: time.Now(), given: true}
	var meanwhile func()
	var offered []cb.Counts
	b := cb.Must(cb.New("dep", cb.Arbiter(func(v cb.Verdict) { offered = append(offered, v.Window) }), cb.Clock(func() time.Time {
		if others := meanwhile; others != nil {
			meanwhile = nil
			others()
		}
		return w.now
	})))
	callMany(b, 5, errDown)
	w.wait(time.Minute)
	callMany(b, 1, nil)

	meanwhile = func() {
		b.Reset()
		callMany(b, 1, nil)
	}
	callMany(b, 1, nil)
	assert.Nil(t, meanwhile, "the outcome was never held up")
	assert.Empty(t, offered)
}
