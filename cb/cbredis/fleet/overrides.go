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

	// Sets go first, since a set's mode overwrites those of its members.
	for _, sets := range []bool{true, false} {
		for t, h := range o.holds {
			if _, still := wanted[t]; !still && isSet(t) == sets {
				o.release(t, h)
			}
		}
		for t, r := range wanted {
			if o.holds[t].record != r && isSet(t) == sets {
				o.take(t, r)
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
	before := t.Mode()
	if h, held := o.holds[t]; held && h.mode == before {
		before = h.before
	}
	o.holds[t] = hold{r, before}
	o.setMode(t, r.mode)
	o.log.Info("fleet override is in force", "name", t.Name(), "mode", r.mode)
}

// release puts back the mode that t had, unless somebody has changed it since.
func (o *overrides) release(t target, h hold) {
	delete(o.holds, t)
	if t.Mode() == h.mode {
		o.setMode(t, h.before)
	}
	o.log.Info("fleet override has ended", "name", t.Name(), "mode", t.Mode())
}

func (o *overrides) setMode(t target, mode cb.Mode) {
	if t.Mode() == mode {
		return
	}
	t.SetMode(mode)
	if isSet(t) {
		// Its members' own overrides are to be applied afresh, on top of this.
		maps.DeleteFunc(o.holds, func(held target, _ hold) bool {
			set, _, _ := o.breakers.Member(held.Name())
			return set == t
		})
	}
}
