// Package cbotel exports a registry's breakers, sets and guard stacks as
// OpenTelemetry metrics.
//
//	registration, err := cbotel.Register(otel.GetMeterProvider(), r)
//
// Every instrument is asynchronous, so calls do no extra work, and series come
// and go with the registry's entries. A set has totals over all its breakers, and
// series for up to [MaxMembers] of them, the unhealthy first.
//
// The SDK's default limit of 2,000 series to an instrument holds 666 breakers.
// Any more are left out, the healthy first, and counted in quickbreak.omitted.
// See [CardinalityLimit].
package cbotel
