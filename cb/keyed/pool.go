package keyed

import (
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/quickbreak-go/quickbreak/cb"
)

// ErrNoHosts is what Pick returns for a pool with no hosts at all.
var ErrNoHosts = errors.New("keyed: pool has no hosts")

// Pool is a breaker for each of a list of interchangeable hosts. It ejects the
// outliers among them, and picks from the rest. Make one with NewPool. It has no
// goroutine and no Close.
//
// A host is out while its breaker is open or half-open. The pool is its breakers'
// cb.Arbiter: it refuses trips beyond MaxEjected, and makes each wait the first
// of cb.OpenFor times the host's ejections in a row, up to the longest.
type Pool[K comparable] struct {
	set    *Set[K]
	roster atomic.Pointer[roster[K]]
	round  atomic.Pointer[round]
	out    atomic.Pointer[ledger[K]]
	spared atomic.Uint64
	// listing lets one SetHosts finish before the next starts.
	listing sync.Mutex

	// Every Pick writes turn, so it keeps a cache line to itself.
	_    [64]byte
	turn atomic.Uint64
	_    [56]byte
}

// A roster is the hosts. It never changes.
type roster[K comparable] struct {
	hosts     []*host[K]
	byBreaker map[*cb.Breaker]*host[K]
}

type host[K comparable] struct {
	key     K
	breaker *cb.Breaker
	// ejecting counts the callers that are about to trip the breaker.
	ejecting atomic.Int32
	record   atomic.Pointer[record]
	// counted is the breaker's totals when its success rate last started over.
	counted atomic.Pointer[cb.Totals]
}

// NewPool returns a pool of the given hosts, or an error that wraps a
// *cb.SettingError. Before any options of Each, its breakers have
// cb.Consecutive(5), cb.OpenFor(30*time.Second, 300*time.Second), cb.Jitter(0.1)
// and cb.Probes(1).
func NewPool[K comparable](name string, hosts []K, opts ...Option) (*Pool[K], error) {
	p := new(Pool[K])
	set, err := newSet[K](name, &poolKind, opts, cb.Arbiter(p.arbitrate))
	if err != nil {
		return nil, err
	}
	p.set = set
	p.roster.Store(new(roster[K]))
	p.out.Store(new(ledger[K]))
	p.round.Store(&round{began: set.clock.Now()})
	p.SetHosts(hosts...)
	return p, nil
}

// SetHosts replaces the hosts. Those that stay keep their state, and one that is
// given twice counts once. If more are then out than MaxEjected allows, those
// nearest their return come back at once.
func (p *Pool[K]) SetHosts(hosts ...K) {
	p.list(hosts)
	p.restoreSurplus()
}

func (p *Pool[K]) list(keys []K) {
	p.listing.Lock()
	defer p.listing.Unlock()
	old := p.roster.Load()
	next := &roster[K]{byBreaker: make(map[*cb.Breaker]*host[K], len(keys))}
	for _, key := range keys {
		b := p.set.Get(key)
		if next.byBreaker[b] != nil {
			continue
		}
		h := old.byBreaker[b]
		if h == nil {
			h = p.newHost(key, b)
		}
		next.hosts, next.byBreaker[b] = append(next.hosts, h), h
	}
	p.roster.Store(next)
	p.noteOut(nil)
	for _, h := range old.hosts {
		if next.byBreaker[h.breaker] == nil {
			p.set.Remove(h.key)
		}
	}
}

func (p *Pool[K]) newHost(key K, b *cb.Breaker) *host[K] {
	h := &host[K]{key: key, breaker: b}
	h.record.Store(new(record))
	h.counted.Store(new(cb.Totals))
	b.Watch(func(e cb.Event) { p.follow(h, e) })
	return h
}

// Pick returns the next host in turn that is not out, and a permit to call it. A
// host whose time is up gets its probe this way. If every host is out, the error
// is one of their rejections.
//
// Pick never blocks. It allocates only as Breaker.Allow does, and once an Interval.
func (p *Pool[K]) Pick() (K, cb.Permit, error) {
	turn := p.turn.Add(1) - 1
	p.keepTime(turn)
	hosts := p.roster.Load().hosts
	n := uint64(len(hosts))
	// A host that is out costs a turn, or the next in line would get its share too.
	// Other callers take turns as well, so a second pass makes sure to ask them all.
	for try := range 2 * n {
		if h := hosts[turn%n]; h.breaker.State() != cb.Open || h.breaker.Mode() == cb.MetricsOnly {
			if permit, err := h.breaker.Allow(); err == nil {
				return h.key, permit, nil
			}
		}
		if try+1 < n {
			turn = p.turn.Add(1) - 1
		} else {
			turn++
		}
	}
	var none K
	if n == 0 {
		return none, cb.Permit{}, ErrNoHosts
	}
	h := hosts[turn%n]
	permit, err := h.breaker.Allow()
	if err != nil {
		return none, permit, err
	}
	return h.key, permit, nil
}

// Lookup returns a host's breaker, for a caller that does its own balancing. It
// blocks and allocates no more than Pick.
func (p *Pool[K]) Lookup(host K) (*cb.Breaker, bool) {
	p.keepTime(rand.Uint64())
	return p.set.Lookup(host)
}
