package harness

import "testing"

// Benchmark times each case through each implementation that offers it. An
// operation is one call, so with several cores ns/op is the inverse of their
// joint throughput.
func Benchmark(b *testing.B, cases []Case, impls []Impl) {
	each(b, cases, impls, func(b *testing.B, t *Trial) error {
		b.ReportAllocs()
		return t.Run(b.N)
	})
}

// BenchmarkTail reports the distribution of single calls in place of ns/op.
func BenchmarkTail(b *testing.B, cases []Case, impls []Impl) {
	each(b, cases, impls, func(b *testing.B, t *Trial) error {
		// The first run, of one call, comes before -cpu takes effect. It has to be
		// short, or package testing would take it for the result.
		calls := b.N
		if calls > 1 {
			calls = max(calls, TailCalls)
		}
		points, err := t.Time(calls)
		b.ReportMetric(0, "ns/op")
		for _, p := range points {
			b.ReportMetric(p.Nanos, p.Unit)
		}
		return err
	})
}

func each(b *testing.B, cases []Case, impls []Impl, measure func(*testing.B, *Trial) error) {
	for _, c := range cases {
		for _, impl := range impls {
			if !impl.Offers(c) {
				continue
			}
			// A trial is made only if -bench selects it, and serves all of its runs.
			var trial *Trial
			b.Run(c.Name+"/impl="+impl.Name, func(b *testing.B) {
				if trial == nil {
					trial = Prepare(c, impl)
					b.ResetTimer()
				}
				if err := measure(b, trial); err != nil {
					b.Fatal(err)
				}
			})
			if trial != nil {
				trial.Close()
			}
		}
	}
}
