package keyed_test

import (
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

var errDown = errors.New("down")

// A watch is a clock that is moved by hand.
type watch struct{ elapsed time.Duration }

func (w *watch) now() time.Time { return time.Unix(1e9, 0).Add(w.elapsed) }

func newSet[K comparable](t *testing.T, opts ...keyed.Option) (*keyed.Set[K], *watch) {
	t.Helper()
	w := new(watch)
	s, err := keyed.New[K]("s", append([]keyed.Option{keyed.Clock(w.now)}, opts...)...)
	require.NoError(t, err)
	return s, w
}

// call makes n calls that end in err, and returns how many were admitted.
func call(b *cb.Breaker, n int, err error) (admitted int) {
	for range n {
		if permit, rejection := b.Allow(); rejection == nil {
			permit.Done(err)
			admitted++
		}
	}
	return admitted
}

func keys(s *keyed.Set[string]) (all []string) {
	for key := range s.All() {
		all = append(all, key)
	}
	slices.Sort(all)
	return all
}

type eventLog struct {
	mu    sync.Mutex
	lines []string
}

func (l *eventLog) add(e cb.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, e.Name+" "+e.To.String()+" "+string(e.Reason))
}
