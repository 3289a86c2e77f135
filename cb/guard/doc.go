// Package guard puts the layers that a breaker needs around it: timeout,
// bulkhead, rate limit, retry, throttle, adaptive limit and fallback.
//
// A [Stack] holds the layers chosen, any one alone or all together, and runs
// them in this order whatever order they were given in:
//
//	Fallback(Retry(Breaker(Throttle(RateLimit(Timeout(Bulkhead(Adaptive(call))))))))
//
// So the breaker sees each attempt, and each attempt has its own timeout.
//
//	s, err := guard.New("payments", guard.Breaker(b), guard.Retry(),
//		guard.Timeout(time.Second), guard.Bulkhead(20))
//	...
//	err = s.Do(ctx, func(ctx context.Context) error { return charge(ctx) })
//
// [Call] is Do for a function with a result, [CallOr] adds a fallback, and
// [Submit] runs the function in a [Pool]. [Stack.Acquire] is one attempt in two
// steps. Adapters use [Run] and [Open]. [Refused] tells a call that some layer
// turned away from one that was tried.
//
// A stack is safe for concurrent use. It has no goroutine and nothing to close.
package guard
