// Package telemetry tests the exporters together: the shipped alert rules under
// promtool, the two exporters against each other, and what they cost.
package telemetry
