// Package cbprom exports a registry's breakers, sets and guard stacks to Prometheus.
//
//	prometheus.MustRegister(cb.Must(cbprom.NewCollector(r)))
//
// Everything is read when Prometheus scrapes, so calls do no extra work, and
// series come and go with the registry's entries. A set has totals over all its
// breakers, and series for up to [MaxMembers] of them, the unhealthy first.
//
// The file rules.yml beside this package has alerts for a breaker that has been
// unhealthy for two minutes and for one that is flapping.
package cbprom
