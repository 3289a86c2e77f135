package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbhttp"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

const (
	shards      = 6
	shopTimeout = 500 * time.Millisecond
)

// Shop is a make-believe service for the control page to show: a few breakers, a
// set and a stack, whose calls go to dependencies on loopback.
type Shop struct {
	Breakers *registry.Registry

	routes []route
	// healthy always answers, failing never does, and changing goes through Phases.
	healthy, failing, changing *Dependency
	transport                  http.RoundTripper
}

// A route is one kind of call, and the dependency that the next one meets.
type route struct {
	transport  func() http.RoundTripper
	dependency func() *Dependency
}

// OpenShop starts the dependencies. Run stops them.
func OpenShop() (*Shop, error) {
	payments := cb.Must(cb.New("payments", cb.Stall(shopTimeout/2)))
	inventory := cb.Must(cb.New("inventory"))
	geo := cb.Must(cb.New("geo", cb.CountWindow(100)))
	search := cb.Must(guard.New("search", guard.Breaker(cb.Must(cb.New("search"))), guard.Bulkhead(50), guard.Retry()))
	orders := cb.Must(keyed.New[string]("orders", keyed.Each(cb.OpenFor(2*time.Second, 15*time.Second))))

	r := registry.New()
	err := errors.Join(r.AddBreaker(payments), r.AddBreaker(inventory), r.AddBreaker(geo), r.AddStack(search), r.AddSet(orders))
	if err != nil {
		return nil, err
	}
	s := &Shop{Breakers: r, healthy: StartDependency(), failing: StartDependency(), changing: StartDependency(), transport: Transport()}
	s.failing.Set(Failing)

	through := func(b *cb.Breaker) func() http.RoundTripper {
		return func() http.RoundTripper { return cbhttp.Transport(s.transport, b) }
	}
	s.routes = []route{
		{through(payments), func() *Dependency { return s.changing }},
		{through(inventory), s.failingAt(0)},
		{through(geo), s.failingAt(0.05)},
		{func() http.RoundTripper { return cbhttp.GuardedTransport(s.transport, search) }, s.failingAt(0.2)},
	}
	for i, share := range [shards]float64{2: 1, 4: 0.3} {
		key := fmt.Sprint("shard-", i+1)
		s.routes = append(s.routes, route{func() http.RoundTripper { return through(orders.Get(key))() }, s.failingAt(share)})
	}
	return s, nil
}

func (s *Shop) failingAt(share float64) func() *Dependency {
	return func() *Dependency {
		if rand.Float64() < share {
			return s.failing
		}
		return s.healthy
	}
}

// Run makes rate calls a second until ctx ends, and then closes the shop. The
// changing dependency moves on every phase.
func (s *Shop) Run(ctx context.Context, rate int, phase time.Duration) {
	var calls sync.WaitGroup
	ticker := time.NewTicker(time.Second / time.Duration(rate))
	defer ticker.Stop()
	for start := time.Now(); ctx.Err() == nil; <-ticker.C {
		s.changing.Set(Phases[int(time.Since(start)/phase)%len(Phases)])
		calls.Go(s.routes[rand.N(len(s.routes))].call)
	}
	calls.Wait()
	for _, d := range []*Dependency{s.healthy, s.failing, s.changing} {
		d.Close()
	}
}

func (r route) call() {
	client := http.Client{Transport: r.transport(), Timeout: shopTimeout}
	if response, err := client.Get(r.dependency().URL()); err == nil {
		response.Body.Close()
	}
}
