// Package cbotel exports a registry's breakers, sets and guard stacks as
// OpenTelemetry metrics.
//
//	registration, err := cbotel.Register(otel.GetMeterProvider(), r)
//
// Every instrument is asynchronous, so calls do no extra work, and series come
// and go with the registry's entries. A set has totals over all its breakers, and
// series for up to [MaxMembers] of them, the unhealthy first.
//
// By default the SDK keeps 2,000 series of an instrument, which is enough for 666
// breakers, and merges the rest into one. Unhealthy breakers are observed first,
// so they are the last to be merged.
package cbotel
