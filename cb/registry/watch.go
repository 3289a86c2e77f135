package registry

import "github.com/quickbreak-go/quickbreak/cb"

// A watcher is a listener, and how to remove it from each entry.
type watcher struct {
	listen func(cb.Event)
	stops  map[string]func()
}

// Watch adds a listener for the events of every breaker in the registry, now or
// later, and returns a function that removes it. An event that is being delivered
// may still reach the listener after that.
//
// One breaker's events come in order and one at a time, but those of different
// breakers may overlap. The listener may call the registry and what it holds.
func (r *Registry) Watch(listen func(cb.Event)) (stop func()) {
	w := &watcher{listen: listen, stops: map[string]func(){}}
	r.lock()
	defer r.mu.Unlock()
	r.watchers[w] = true
	for _, e := range r.entries {
		w.attach(e)
	}
	return func() {
		r.lock()
		defer r.mu.Unlock()
		delete(r.watchers, w)
		for name := range w.stops {
			w.detach(name)
		}
	}
}

func (w *watcher) attach(e Entry) {
	switch {
	case e.Breaker != nil:
		w.stops[e.Name] = e.Breaker.Watch(w.listen)
	case e.Set != nil:
		w.stops[e.Name] = e.Set.Watch(w.listen)
	}
}

func (w *watcher) detach(name string) {
	w.stops[name]()
	delete(w.stops, name)
}
