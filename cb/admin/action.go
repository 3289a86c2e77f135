package admin

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Limits on an action.
const (
	maxFor     = 7 * 24 * time.Hour
	maxNote    = 200
	maxRequest = 64 << 10
)

// Verb is what an action does.
type Verb string

// The verbs. The first four set a mode.
const (
	ForceOpen Verb = "force-open"
	Disable   Verb = "disable"
	Observe   Verb = "observe"
	Auto      Verb = "auto"
	Trip      Verb = "trip"
	Reset     Verb = "reset"
	// Expire is found only in a [Record], for the end of a mode set for a time.
	Expire Verb = "expire"
)

var verbModes = map[Verb]cb.Mode{ForceOpen: cb.ForcedOpen, Disable: cb.Disabled, Observe: cb.MetricsOnly, Auto: cb.Auto}

// Action is a request to change a breaker, a set's member or a whole set.
type Action struct {
	// Name is that of a breaker, a set, "set/key", or a stack with a breaker.
	Name string `json:"name"`
	Verb Verb   `json:"action"`
	// For is a duration such as "10m", of at most 168h: how long a mode lasts, or
	// a trip's wait. Without it a mode stays, and a trip has the breaker's own wait.
	For string `json:"for,omitempty"`
	// Note says why, for the log, in at most 200 characters.
	Note string `json:"note,omitempty"`
}

// Record is an action that was taken.
type Record struct {
	Action
	At  time.Time `json:"at"`
	Who string    `json:"who,omitempty"`
	// Breakers is how many it applied to.
	Breakers int `json:"breakers"`
	// Created is set if the name was a key that its set did not yet have.
	Created bool    `json:"created,omitempty"`
	Expiry  *Expiry `json:"expiry,omitempty"`
}

func (h *Handler) act(r *http.Request) (Record, *Problem) {
	who, p := h.admit(r)
	var record Record
	if p == nil {
		record, p = h.perform(r)
	}
	if p != nil {
		h.log.WarnContext(r.Context(), "breaker action refused", "who", who, "remote", r.RemoteAddr, "why", p.Message)
		return Record{}, p
	}
	record.Who = who
	h.actions.add(record)
	h.log.WarnContext(r.Context(), "breaker action", "who", who, "remote", r.RemoteAddr, "action", string(record.Verb),
		"name", record.Name, "for", record.For, "note", record.Note, "breakers", record.Breakers)
	return record, nil
}

func (h *Handler) recordExpiry(ended hold) {
	h.actions.add(Record{Action: Action{Name: ended.name, Verb: Expire, Note: ended.mode.String() + " has ended"}, At: time.Now()})
	h.log.Warn("breaker mode expired", "name", ended.name, "mode", ended.mode.String())
}

// admit decides whether a request may act at all.
func (h *Handler) admit(r *http.Request) (who string, p *Problem) {
	if h.authorize == nil {
		return "", problem(http.StatusForbidden, "read-only: the handler was made without admin.Authorize")
	}
	if err := h.origins.Check(r); err != nil {
		return "", problem(http.StatusForbidden, "cross-site actions are refused: %v", err)
	}
	// No form can send this type, which stops even a browser that hides the origin.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return "", problem(http.StatusUnsupportedMediaType, "Content-Type is %.100q, want application/json", kind)
	}
	who, ok := h.authorize(r)
	if !ok {
		return who, problem(http.StatusForbidden, "not authorized to act on breakers")
	}
	return who, nil
}

func (h *Handler) perform(r *http.Request) (Record, *Problem) {
	a, p := readAction(r.Body)
	if p != nil {
		return Record{}, p
	}
	length, p := a.check()
	if p != nil {
		return Record{}, p
	}
	record := Record{Action: a, At: time.Now()}
	t, ok := h.find(a.Name)
	if !ok && a.Verb != Reset {
		if set, _, isMember := h.breakers.Member(a.Name); isMember && a.Verb == Trip {
			if p := overridden(set, a.Verb); p != nil {
				return Record{}, p
			}
		}
		t, ok = h.create(a.Name)
		record.Created = ok
	}
	if !ok {
		return Record{}, notFound(a.Name)
	}
	record.Name = t.self().Name()

	mode, setsMode := verbModes[a.Verb]
	if !setsMode {
		record.Breakers, p = h.tripOrReset(t, a.Verb, length)
		return record, p
	}
	var ends time.Time
	if length > 0 {
		ends = record.At.Add(length)
	}
	h.modes.set(t, mode, ends)
	record.Breakers, record.Expiry = 1, h.modes.expiry(t)
	if t.breaker == nil {
		record.Breakers = t.set.Len()
	}
	return record, nil
}

// tripOrReset returns how many of t's breakers were in a mode that allows it.
func (h *Handler) tripOrReset(t target, verb Verb, wait time.Duration) (n int, p *Problem) {
	h.modes.acting.Lock()
	defer h.modes.acting.Unlock()
	for b := range t.breakers() {
		switch refusal := overridden(b, verb); {
		case refusal != nil:
			p = refusal
			continue
		case verb == Reset:
			b.Reset()
		case wait > 0:
			b.TripFor(wait)
		default:
			b.Trip()
		}
		n++
	}
	if n > 0 {
		return n, nil
	}
	return 0, p
}

// overridden refuses a trip or a reset in a mode that leaves it without effect.
func overridden(of moded, verb Verb) *Problem {
	if mode := of.Mode(); mode == cb.ForcedOpen || mode == cb.Disabled {
		return problem(http.StatusConflict, "%q is %v, so %s would do nothing: set it to auto first", of.Name(), mode, verb)
	}
	return nil
}

func readAction(body io.ReadCloser) (a Action, p *Problem) {
	decoder := json.NewDecoder(http.MaxBytesReader(nil, body, maxRequest))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&a)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return a, problem(http.StatusRequestEntityTooLarge, "the body is over %d bytes", maxRequest)
	}
	if err == nil && decoder.More() {
		err = errors.New("more follows the first object")
	}
	if err != nil {
		return a, problem(http.StatusBadRequest, `the body is not like {"name": "payments", "action": "trip", "for": "10m"}: %v`, err)
	}
	a.For = strings.Join(strings.Fields(a.For), "")
	return a, nil
}

// check returns the action's duration, or 0 if it has none.
func (a Action) check() (time.Duration, *Problem) {
	if _, setsMode := verbModes[a.Verb]; !setsMode && a.Verb != Trip && a.Verb != Reset {
		return 0, problem(http.StatusBadRequest, "action is %q, want force-open, disable, observe, auto, trip or reset", a.Verb)
	}
	if n := utf8.RuneCountInString(a.Note); n > maxNote {
		return 0, problem(http.StatusBadRequest, "note has %d characters, want at most %d", n, maxNote)
	}
	if a.For == "" {
		return 0, nil
	}
	if a.Verb == Reset {
		return 0, problem(http.StatusBadRequest, "for is %q, but a reset has no duration", a.For)
	}
	length, err := time.ParseDuration(a.For)
	if err != nil || length <= 0 || length > maxFor {
		return 0, problem(http.StatusBadRequest, "for is %q, want a duration such as 90s, 10m or 2h, above 0 and at most 168h", a.For)
	}
	return length, nil
}
