// Package registry names a program's breakers, keyed sets and guard stacks, for
// whatever reads or controls them all: an exporter, an operator's page, a settings
// file.
//
//	r := registry.New()
//	err := errors.Join(r.AddBreaker(payments), r.AddSet(shards), r.AddStack(search))
//	stop := r.Watch(func(e cb.Event) { slog.Info("breaker", "name", e.Name, "to", e.To) })
//
// There is no global registry, and a registry plays no part in a call. No two
// breakers in one have the same name, the members of its sets included. A stack
// may share its name with the breaker or the set that it calls through.
package registry
