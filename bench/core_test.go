package bench

import (
	"testing"

	"github.com/quickbreak-go/quickbreak/bench/harness"
)

func BenchmarkCore(b *testing.B)     { harness.Benchmark(b, harness.Core(), harness.Builtin()) }
func BenchmarkSettings(b *testing.B) { harness.Benchmark(b, harness.Settings(), harness.Builtin()) }
func BenchmarkMethods(b *testing.B)  { harness.Benchmark(b, harness.Methods(), harness.Builtin()) }
func BenchmarkWindows(b *testing.B)  { harness.Benchmark(b, harness.Windows(), harness.Builtin()) }

func BenchmarkTraffic(b *testing.B) {
	workAlone := harness.None
	workAlone.Offers = func(c harness.Case) bool { return c.Work > 0 }
	harness.Benchmark(b, harness.Traffic(), append(harness.Builtin(), workAlone))
}

func BenchmarkTail(b *testing.B) {
	harness.BenchmarkTail(b, harness.Loads(), append(harness.Builtin(), harness.None))
}

func BenchmarkFloor(b *testing.B) {
	harness.Benchmark(b, []harness.Case{harness.Uncontended}, harness.Floors())
}
