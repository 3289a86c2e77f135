package admin

import (
	"maps"
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// modes sets modes, and ends those that were set for a time.
type modes struct {
	expired func(hold)

	// acting puts actions and expiries in one order.
	acting sync.Mutex

	// mu guards the rest. It is never held during a call that can deliver an event.
	mu sync.Mutex
	// families has only those with a hold in force.
	families map[moded]*family
	// changing is the family whose breakers have yet to follow its layers.
	changing *family
}

// set puts t in a mode until ends, or for good if that is zero.
func (m *modes) set(t target, mode cb.Mode, ends time.Time) {
	m.acting.Lock()
	defer m.acting.Unlock()
	m.change(t, func(f *family) { f.place(t, hold{t.self().Name(), mode, ends}) })
}

// expire ends the holds on a lone breaker or a set that are due.
func (m *modes) expire(whole target) {
	m.acting.Lock()
	defer m.acting.Unlock()
	now := time.Now()
	var inForce map[hold]bool
	var trips map[*cb.Breaker]time.Time
	changed := m.change(whole, func(f *family) {
		inForce, trips = f.inForce(), maps.Clone(f.trips)
		f.update(func(l layers) layers { return l.at(now) })
	})
	for _, b := range changed {
		if left := trips[b].Sub(now); left > 0 {
			b.TripFor(left)
		}
	}
	for h := range inForce {
		if !h.ends.After(now) {
			m.expired(h)
		}
	}
}

// change edits the layers of t's family, and brings t's breakers into line. It
// returns those whose mode has changed.
func (m *modes) change(t target, edit func(*family)) (changed []*cb.Breaker) {
	trips := manualTrips(t)

	m.mu.Lock()
	f := m.families[t.head()]
	if f == nil {
		f = newFamily(t)
	}
	f.catchUp(nil)
	for b := range t.breakers() {
		f.catchUp(b)
	}
	maps.Copy(f.trips, trips)
	edit(f)
	wanted := map[*cb.Breaker]cb.Mode{}
	for b := range t.breakers() {
		wanted[b] = f.layersOf(b).mode()
	}
	shared := f.shared.mode()
	m.schedule(f)
	m.changing = f
	m.mu.Unlock()

	defer func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.changing = nil
	}()
	if t.breaker == nil {
		t.set.SetNewMode(shared)
	}
	for b := range t.breakers() {
		mode, known := wanted[b]
		if !known { // It joined the set just now.
			mode = shared
		}
		if b.Mode() != mode {
			b.SetMode(mode)
			changed = append(changed, b)
		}
	}
	return changed
}

// manualTrips returns when each of t's breakers that was tripped by hand is due to probe.
func manualTrips(t target) map[*cb.Breaker]time.Time {
	trips := map[*cb.Breaker]time.Time{}
	for b := range t.breakers() {
		if s := b.Stats(); s.Reason == cb.ReasonManual && s.RetryAfter > 0 {
			trips[b] = time.Now().Add(s.RetryAfter)
		}
	}
	return trips
}

// schedule keeps f until its next hold ends, or forgets it if it has none.
func (m *modes) schedule(f *family) {
	if f.timer != nil {
		f.timer.Stop()
	}
	ends := f.nextEnd()
	if ends.IsZero() {
		delete(m.families, f.whole.head())
		return
	}
	if m.families == nil {
		m.families = map[moded]*family{}
	}
	m.families[f.whole.head()] = f
	f.timer = time.AfterFunc(time.Until(ends), func() { m.expire(f.whole) })
}

// notice takes in a reset or a change of mode as it happens, so that a program
// that changes the mode and changes it back has still had the last word.
func (m *modes) notice(t target, reason cb.Reason) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.families[t.head()]; f != nil && f != m.changing {
		f.catchUp(t.breaker)
		if reason == cb.ReasonReset {
			delete(f.trips, t.breaker)
		}
	}
}

// expiry returns when t's mode ends, or nil if it lasts.
func (m *modes) expiry(t target) *Expiry {
	m.mu.Lock()
	defer m.mu.Unlock()
	if f := m.families[t.head()]; f != nil {
		if l := f.layersOf(t.breaker); l.mode() == t.self().Mode() {
			return l.expiry()
		}
	}
	return nil
}
