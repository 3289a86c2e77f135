package fleet

import (
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// overrides is an instance's own copy of the records, and what it has done about
// them. It runs on the local clock, so it needs Redis only to hear of changes.
type overrides struct {
	breakers *registry.Registry
	log      *slog.Logger

	mu    sync.Mutex
	known map[string]override
	holds map[target]hold
	// expiry ends the next override on time, even while a sync hangs or Run has returned.
	expiry *time.Timer
}

// An override is a record with its times on the local clock.
type override struct {
	record
	ends, forgotten time.Time
}

// A target is a breaker or a set.
type target interface {
	Name() string
	Mode() cb.Mode
	SetMode(cb.Mode)
}

// A hold is an override that has been applied to a target. It is applied just
// once, so that an operator can still change one instance while Redis is down.
type hold struct {
	record
	before cb.Mode
	// apart has the modes of a set's members that were not in the set's, by name,
	// which outlasts an eviction.
	apart map[string]cb.Mode
}

func newOverrides(breakers *registry.Registry, log *slog.Logger) *overrides {
	return &overrides{breakers: breakers, log: log, known: map[string]override{}, holds: map[target]hold{}}
}

// learn takes in and enforces the records that Redis had at now. It returns
// those known here that Redis lacks, or has an older version of.
func (o *overrides) learn(records map[string]record, now moment) (lost []record) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for name, r := range records {
		if r.version > o.known[name].version {
			ends := time.Now().Add(r.left(now))
			o.known[name] = override{r, ends, ends.Add(MaxDuration - r.duration)}
		}
	}
	o.apply()
	for name, known := range o.known {
		if known.version > records[name].version {
			lost = append(lost, known.record)
		}
	}
	return lost
}

// enforce brings the breakers into line with the overrides now in force.
func (o *overrides) enforce() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.apply()
}

func (o *overrides) apply() {
	now := time.Now()
	maps.DeleteFunc(o.known, func(_ string, known override) bool { return now.After(known.forgotten) })
	wanted, nextEnd := o.wanted(now)
	if o.expiry != nil {
		o.expiry.Stop()
	}
	if !nextEnd.IsZero() {
		o.expiry = time.AfterFunc(nextEnd.Sub(now), o.enforce)
	}

	// Members are taken before their sets and released after them, so that no
	// member passes through its set's mode on the way.
	for _, sets := range []bool{false, true} {
		for t, r := range wanted {
			if o.holds[t].record != r && isSet(t) == sets {
				o.take(t, r)
			}
		}
	}
	for _, sets := range []bool{true, false} {
		for t, h := range o.holds {
			if _, still := wanted[t]; !still && isSet(t) == sets {
				o.release(t, h)
			}
		}
	}
}

func isSet(t target) bool {
	_, ok := t.(keyed.Group)
	return ok
}

// wanted returns the override in force for each target, and when the first ends.
// Of two names for one target, the later override wins.
func (o *overrides) wanted(now time.Time) (wanted map[target]record, nextEnd time.Time) {
	wanted = map[target]record{}
	for name, known := range o.known {
		if !now.Before(known.ends) {
			continue
		}
		if t := o.find(name); t != nil && known.version > wanted[t].version {
			wanted[t] = known.record
		}
		if nextEnd.IsZero() || known.ends.Before(nextEnd) {
			nextEnd = known.ends
		}
	}
	return wanted, nextEnd
}

func (o *overrides) find(name string) target {
	switch e, _ := o.breakers.Lookup(name); {
	case e.Breaker != nil:
		return e.Breaker
	case e.Set != nil:
		return e.Set
	case e.Stack != nil && e.Stack.Breaker() != nil:
		return e.Stack.Breaker()
	}
	if set, key, ok := o.breakers.Member(name); ok {
		if b, ok := set.GetText(key); ok {
			return b
		}
	}
	return nil
}

func (o *overrides) take(t target, r record) {
	h, held := o.inForce(t)
	if !held {
		h = hold{before: t.Mode()}
	}
	h.record = r
	if set, ok := t.(keyed.Group); ok {
		h.apart = o.setApart(set, h.apart)
		set.SetNewMode(r.mode)
		for b := range set.Breakers() {
			o.setBeneath(b, r.mode)
		}
	} else {
		t.SetMode(r.mode)
	}
	o.holds[t] = h
	o.log.Info("fleet override is in force", "name", t.Name(), "mode", r.mode)
}

// release puts back the mode that t had, and that each of its members had,
// unless somebody has changed it since.
func (o *overrides) release(t target, h hold) {
	delete(o.holds, t)
	switch set, ok := t.(keyed.Group); {
	case t.Mode() != h.mode:
	case !ok:
		t.SetMode(h.before)
	default:
		set.SetNewMode(h.before)
		for b := range set.Breakers() {
			mode, own := h.apart[b.Name()]
			if !own {
				mode = h.before
			}
			if o.beneath(b) == h.mode {
				o.setBeneath(b, mode)
			}
		}
	}
	o.log.Info("fleet override has ended", "name", t.Name(), "mode", t.Mode())
}

// inForce returns t's hold, unless somebody has changed t's mode since.
func (o *overrides) inForce(t target) (hold, bool) {
	h, held := o.holds[t]
	return h, held && h.mode == t.Mode()
}

// setApart returns the modes of the members that differ from their set, on top of those known.
func (o *overrides) setApart(set keyed.Group, known map[string]cb.Mode) map[string]cb.Mode {
	apart := map[string]cb.Mode{}
	maps.Copy(apart, known)
	for b := range set.Breakers() {
		if mode := o.beneath(b); mode != set.Mode() {
			apart[b.Name()] = mode
		}
	}
	return apart
}

// beneath returns the mode that a member would have but for an override of its own.
func (o *overrides) beneath(b *cb.Breaker) cb.Mode {
	if h, held := o.inForce(b); held {
		return h.before
	}
	return b.Mode()
}

// setBeneath gives a member a mode, which waits for any override of its own to end.
func (o *overrides) setBeneath(b *cb.Breaker, mode cb.Mode) {
	if h, held := o.inForce(b); held {
		h.before = mode
		o.holds[b] = h
	} else {
		b.SetMode(mode)
	}
}
