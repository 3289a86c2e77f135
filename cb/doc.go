// Package cb is a circuit breaker that takes no lock.
//
// A [Breaker] stands between a caller and a dependency. While closed it admits
// every call and watches the outcomes. When too many fail it trips open and
// rejects calls at once, with an error that matches [ErrOpen]. After a wait it
// turns half-open and admits a few probes, whose outcomes close it or open it
// again for longer.
//
//	b, err := cb.New("payments")
//	...
//	err = b.Do(ctx, func(ctx context.Context) error { return charge(ctx) })
//
// [Call] is Do for a function with a result, and [Breaker.Allow] with
// [Permit.Done] is the same in two steps.
//
// By default a breaker trips when half of at least 20 calls in 10 seconds have
// failed, or when 20 in a row have failed over a quarter of a second. The
// functions that return an [Option] change that.
//
// Every method is safe for concurrent use. A breaker has no goroutine and
// nothing to close.
package cb
