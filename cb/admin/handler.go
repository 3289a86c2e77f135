package admin

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

// How many transitions and actions a handler remembers, and how many of each it
// puts in one answer.
const (
	keptTransitions = 16_384
	keptActions     = 1_024
	shownHistory    = 30
)

// Handler serves the page and the API. Make one with [New].
type Handler struct {
	breakers    *registry.Registry
	authorize   func(*http.Request) (who string, ok bool)
	log         *slog.Logger
	origins     http.CrossOriginProtection
	modes       modes
	transitions *journal[cb.Event]
	actions     *journal[Record]
	stop        func()
}

// Option is one setting of a [Handler].
type Option func(*Handler) error

// Authorize turns the controls on. The function is asked about each action, and
// says who is asking, for the log, and whether they may. It is not asked about reads.
func Authorize(allow func(r *http.Request) (who string, ok bool)) Option {
	return func(h *Handler) error {
		h.authorize = allow
		return nil
	}
}

// Logger sets where actions, expiries and refusals are logged, in place of
// [slog.Default].
func Logger(log *slog.Logger) Option {
	return func(h *Handler) error {
		if log == nil {
			return errors.New("Logger is nil")
		}
		h.log = log
		return nil
	}
}

// TrustOrigin accepts actions from pages at an origin such as
// "http://ops.example:8080". The handler's own page needs that only over plain
// HTTP, behind a proxy that rewrites the Host header.
func TrustOrigin(origin string) Option {
	return func(h *Handler) error { return h.origins.AddTrustedOrigin(origin) }
}

// New returns a handler for all that is in the registry, now or later. It records
// transitions from now until Close.
func New(breakers *registry.Registry, opts ...Option) (*Handler, error) {
	if breakers == nil {
		return nil, errors.New("admin: the registry is nil")
	}
	h := &Handler{
		breakers:    breakers,
		log:         slog.Default(),
		transitions: newJournal[cb.Event](keptTransitions),
		actions:     newJournal[Record](keptActions),
	}
	for _, opt := range opts {
		if err := opt(h); err != nil {
			return nil, fmt.Errorf("admin: %w", err)
		}
	}
	h.modes.expired = h.recordExpiry
	h.stop = breakers.Watch(h.hear)
	return h, nil
}

// Close stops recording transitions. Expiries that are pending still come, so
// that nothing is left forced open.
func (h *Handler) Close() { h.stop() }

// hear takes no lock for a transition that a call has made.
func (h *Handler) hear(e cb.Event) {
	h.transitions.add(e)
	if e.Reason == cb.ReasonModeChange || e.Reason == cb.ReasonForced || e.Reason == cb.ReasonReset {
		if t, ok := h.find(e.Name); ok && t.breaker != nil {
			h.modes.notice(t, e.Reason)
		}
	}
}

// ServeHTTP looks only at the end of the path, so it works under any prefix,
// stripped or not.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	switch dir, endpoint := path.Split(r.URL.Path); {
	case path.Base(dir) != "api" || endpoint == "":
		if allowed(w, r, http.MethodGet) {
			servePage(w)
		}
	case endpoint == "breakers":
		serveJSON(w, r, http.MethodGet, h.list)
	case endpoint == "detail":
		serveJSON(w, r, http.MethodGet, h.detail)
	case endpoint == "actions":
		serveJSON(w, r, http.MethodPost, h.act)
	default:
		problem(http.StatusNotFound, "no endpoint %q, want breakers, detail or actions", endpoint).write(w)
	}
}

func allowed(w http.ResponseWriter, r *http.Request, method string) bool {
	if r.Method == method || method == http.MethodGet && r.Method == http.MethodHead {
		return true
	}
	w.Header().Set("Allow", method)
	problem(http.StatusMethodNotAllowed, "the method is %s, want %s", r.Method, method).write(w)
	return false
}

func serveJSON[T any](w http.ResponseWriter, r *http.Request, method string, answer func(*http.Request) (T, *Problem)) {
	if !allowed(w, r, method) {
		return
	}
	if body, p := answer(r); p != nil {
		p.write(w)
	} else {
		writeJSON(w, http.StatusOK, body)
	}
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}

// Problem says why a request was refused. Nothing has changed.
type Problem struct {
	Message string `json:"error"`
	status  int
}

func problem(status int, format string, args ...any) *Problem {
	return &Problem{Message: fmt.Sprintf(format, args...), status: status}
}

func (p *Problem) write(w http.ResponseWriter) { writeJSON(w, p.status, p) }
