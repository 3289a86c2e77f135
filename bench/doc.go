// Package bench holds quickbreak's benchmarks, and times it beside breakers that
// apply the same rules under a sync.Mutex and a sync.RWMutex.
//
//	go test -run '^$' -bench . -cpu 1,2 ./bench
//
// The module in the peers folder adds other libraries. Names are made of
// key=value parts, the implementation being impl, so that benchstat can pivot
// with -col /impl. Results with the same name in both places are pooled.
package bench
