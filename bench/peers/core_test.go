package peers

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/quickbreak-go/quickbreak/bench/harness"
)

var libraries = []harness.Impl{
	harness.Quickbreak, sonyImpl, failsafeImpl,
	bytedanceImpl("bytedance", false), bytedanceImpl("bytedance-sharded", true), resiliencyImpl,
}

// contested returns the cases that some other library offers.
func contested(cases []harness.Case) []harness.Case {
	return slices.DeleteFunc(cases, func(c harness.Case) bool {
		return !slices.ContainsFunc(libraries[1:], func(impl harness.Impl) bool { return impl.Offers(c) })
	})
}

func BenchmarkCore(b *testing.B)     { harness.Benchmark(b, contested(harness.Core()), libraries) }
func BenchmarkSettings(b *testing.B) { harness.Benchmark(b, contested(harness.Settings()), libraries) }
func BenchmarkMethods(b *testing.B)  { harness.Benchmark(b, contested(harness.Methods()), libraries) }
func BenchmarkWindows(b *testing.B)  { harness.Benchmark(b, contested(harness.Windows()), libraries) }
func BenchmarkTraffic(b *testing.B)  { harness.Benchmark(b, contested(harness.Traffic()), libraries) }
func BenchmarkTail(b *testing.B)     { harness.BenchmarkTail(b, harness.Loads(), libraries) }

func TestEachLibraryStaysInThePhaseThatIsTimed(t *testing.T) {
	for _, c := range harness.Rehearsal() {
		for _, impl := range libraries[1:] {
			if impl.Offers(c) {
				t.Run(c.Name+"/impl="+impl.Name, func(t *testing.T) {
					trial := harness.Prepare(c, impl)
					defer trial.Close()
					require.NoError(t, trial.Run(3000))
				})
			}
		}
	}
}
