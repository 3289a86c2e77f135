// Package admin lets whoever is on call see a program's breakers and act on them,
// through one live page and a JSON API.
//
//	h, err := admin.New(breakers, admin.Authorize(onCall))
//	...
//	mux.Handle("/debug/breakers/", h)
//
// The [Handler] shows what a [registry.Registry] holds, worst first. Given
// [Authorize] it also takes an [Action] on a breaker, a set's member or a whole
// set, for good or for a time, and logs it. Without that it is read-only.
//
// Anyone who can reach the handler can read names, counts and settings, so serve
// it on a private port or behind a login. It never shows an error from a call, and
// adds no work to one.
//
// Below wherever it is mounted, it serves:
//
//	GET  /                  the page
//	GET  /api/breakers      a [Listing]; takes filter, show, offset and limit
//	GET  /api/detail?name=  a [Detail]
//	POST /api/actions       takes an [Action], and returns a [Record]
//
// Any other answer than 200 has a [Problem] for its body.
package admin
