// Package cblog logs what breakers do with log/slog, in a few lines however many
// of them fail and for however long.
//
//	stop, err := cblog.Watch(r, slog.Default())
//	defer stop()
//
// Breakers whose names agree up to the first slash, such as a set's members, are
// a group. A group's first few trips, recoveries and changes of mode each get a
// line at once. The rest are folded into summaries, as are the probes of an outage
// that goes on. Summaries grow further apart while the trouble lasts, and one
// follows soon after the last change.
//
// Lines are written on another goroutine, so a slow handler delays no call. That
// goroutine exists only while there is something to write. The text of a call's
// error is never logged.
package cblog
