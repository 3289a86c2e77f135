// Package cbhttp puts a breaker, a keyed set or a guard stack around net/http's
// clients and servers.
//
//	client := &http.Client{Transport: cbhttp.Transport(http.DefaultTransport, b)}
//
// Responses and errors reach the caller unchanged. Transport errors, timeouts,
// 429 and any 5xx but 501 are failures, as is a body that is cut or stalls past a
// deadline. Other statuses are successes, and a cancellation is ignored. A call is
// timed, and holds a probe's slot, only until its headers arrive.
//
// [KeyedTransport] has a breaker for each host or other key, and
// [GuardedTransport] adds timeouts, limits and retries.
//
// On a server, [GuardedMiddleware] and [TenantMiddleware] shed load, and
// [Middleware] and [KeyedMiddleware] put breakers before handlers. They answer a
// rejection with 503 and Retry-After, as [Reject] does for a handler's own calls.
package cbhttp
