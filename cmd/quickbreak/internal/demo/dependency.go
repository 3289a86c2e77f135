// Package demo is the parts of the demo command: a dependency that breaks on
// cue, clients that measure what that does to them, a timeline, and a service for
// the control page to show.
package demo

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"
)

// Phase is how the dependency behaves.
type Phase uint32

// The phases.
const (
	Healthy Phase = iota
	Hanging
	Failing
	Recovered
)

// Phases is the demo's story, in order.
var Phases = []Phase{Healthy, Hanging, Failing, Recovered}

func (p Phase) String() string { return [...]string{"healthy", "hanging", "failing", "recovered"}[p] }

// workTime is how long a healthy dependency takes.
const workTime = 5 * time.Millisecond

// Dependency is an HTTP server on loopback.
type Dependency struct {
	server *httptest.Server
	phase  atomic.Uint32
}

// StartDependency starts a healthy one on a free port.
func StartDependency() *Dependency {
	d := new(Dependency)
	d.server = httptest.NewServer(http.HandlerFunc(d.serve))
	return d
}

func (d *Dependency) serve(w http.ResponseWriter, r *http.Request) {
	switch Phase(d.phase.Load()) {
	case Hanging:
		<-r.Context().Done()
	case Failing:
		w.WriteHeader(http.StatusInternalServerError)
	case Healthy, Recovered:
		time.Sleep(workTime)
	}
}

// URL returns where it listens.
func (d *Dependency) URL() string { return d.server.URL }

// Set changes how it treats calls that arrive from now on.
func (d *Dependency) Set(p Phase) { d.phase.Store(uint32(p)) }

// Close stops it.
func (d *Dependency) Close() {
	d.server.CloseClientConnections()
	d.server.Close()
}
