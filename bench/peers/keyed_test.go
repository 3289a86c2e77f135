package peers

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	bytedance "github.com/bytedance/gopkg/cloud/circuitbreaker"
	sony "github.com/sony/gobreaker/v2"
	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/harness"
	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// BenchmarkKeyed times a healthy call on one of 64 string keys, the lookup
// included, with each library set to quickbreak's default window.
func BenchmarkKeyed(b *testing.B) {
	var defaults harness.Case

	b.Run("keys=64/impl=quickbreak", func(b *testing.B) {
		set := cb.Must(keyed.New[string]("s"))
		callByKey(b, func(key string) bool {
			permit, err := set.Get(key).Allow()
			permit.Done(nil)
			return err == nil
		})
	})

	for _, variant := range []struct {
		name    string
		sharded bool
	}{{"bytedance", false}, {"bytedance-sharded", true}} {
		b.Run("keys=64/impl="+variant.name, func(b *testing.B) {
			panel := cb.Must(bytedance.NewPanel(nil, bytedanceOptions(defaults, variant.sharded)))
			defer panel.Close()
			callByKey(b, func(key string) bool {
				allowed := panel.IsAllowed(key)
				panel.Succeed(key)
				return allowed
			})
		})
	}

	b.Run("keys=64/impl="+sonyImpl.Name, func(b *testing.B) {
		breakers := sonyMap{settings: sonySettings(defaults), byKey: map[string]*sony.CircuitBreaker[int]{}}
		callByKey(b, func(key string) bool {
			_, err := breakers.get(key).Execute(func() (int, error) { return 0, nil })
			return err == nil
		})
	})
}

// A sonyMap is how programs keep a gobreaker for each key.
type sonyMap struct {
	settings sony.Settings
	mu       sync.RWMutex
	byKey    map[string]*sony.CircuitBreaker[int]
}

func (m *sonyMap) get(key string) *sony.CircuitBreaker[int] {
	m.mu.RLock()
	b := m.byKey[key]
	m.mu.RUnlock()
	if b != nil {
		return b
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.byKey[key] == nil {
		m.byKey[key] = sony.NewCircuitBreaker[int](m.settings)
	}
	return m.byKey[key]
}

func callByKey(b *testing.B, call func(key string) (admitted bool)) {
	var keys [64]string
	for i := range keys {
		keys[i] = "shard-" + strconv.Itoa(i)
		call(keys[i])
	}
	var rejected atomic.Int64
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for i := rand.Uint(); pb.Next(); i++ {
			if !call(keys[i%uint(len(keys))]) {
				rejected.Add(1)
			}
		}
	})
	require.Zero(b, rejected.Load())
}
