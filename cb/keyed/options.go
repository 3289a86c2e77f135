package keyed

import (
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

// Option is one setting of a Set or a Pool. Options apply in order, what was set
// stays set, and defaults fill the rest.
type Option func(*draft)

// A draft is settings while options are being applied to them.
type draft struct {
	Config
	each      []cb.Option
	overrides []override
	// fresh is set once Defaults has dropped what came before.
	fresh bool
	kind  *kind
	// setOnly and poolOnly name an option that suits only the one, if any was given.
	setOnly, poolOnly string
}

// An override is options for one key, or if key is nil for every key with a text.
type override struct {
	// key points to the key, whose type an Option cannot know.
	key  *any
	text string
	opts []cb.Option
}

// Each applies options to every key's breaker.
func Each(opts ...cb.Option) Option {
	return func(d *draft) { d.each = append(d.each, opts...) }
}

// For applies options to one key's breaker, on top of those of Each whichever
// comes first. With no options it drops the key's overrides. The key must have
// the set's key type.
func For[K comparable](key K, opts ...cb.Option) Option {
	return func(d *draft) { d.overrides = append(d.overrides, override{key: new(any(key)), opts: opts}) }
}

// ForText is For with the key given as its Text, as a settings file has it.
func ForText(text string, opts ...cb.Option) Option {
	return func(d *draft) { d.overrides = append(d.overrides, override{text: text, opts: opts}) }
}

// Defaults drops every override and puts everything in Config back to its
// default, so that Reconfigure can replace the settings and not only add to
// them. Like cb.Defaults, it keeps a cb.Classify that was given to Each.
func Defaults() Option {
	return func(d *draft) {
		d.Config, d.overrides, d.fresh = d.kind.defaults, nil, true
		d.each = append(append(d.each, cb.Defaults()), d.kind.each...)
	}
}

// Clock is Each(cb.Clock(now)). A set follows its breakers' clock, and sets no
// timer when that is not the system's.
func Clock(now func() time.Time) Option { return Each(cb.Clock(now)) }

// Limit is the most breakers that a Set holds: at least 1, and 10,000 by default.
func Limit(n int) Option {
	return func(d *draft) { d.Limit, d.setOnly = n, "Limit" }
}

// IdleAfter drops from a Set a key that has had no Get and no call for this long:
// 10 minutes by default, and never with 0. A breaker that remembers a failure is
// kept ten times as long. One that is open, or has a mode of its own, is kept.
func IdleAfter(idle time.Duration) Option {
	return func(d *draft) { d.IdleAfter, d.setOnly = idle, "IdleAfter" }
}

// MaxEjected is the share of a Pool's hosts that may be out at once, rounded
// down, though one always may. It is in [0, 1], and 0.1 by default.
func MaxEjected(share float64) Option {
	return func(d *draft) { d.MaxEjected, d.poolOnly = share, "MaxEjected" }
}

// Interval is how often a Pool compares success rates, and how long a host must
// stay in to have one ejection forgiven. The default is 10 seconds.
func Interval(every time.Duration) Option {
	return func(d *draft) { d.Interval, d.poolOnly = every, "Interval" }
}

// SuccessRate ejects from a Pool a host whose success rate over an Interval is
// more than so many standard deviations below the mean, and at least margin
// below the mean of the other hosts. The default is 1.9 and 0.05, and 0
// deviations turns it off.
func SuccessRate(deviations, margin float64) Option {
	return func(d *draft) { d.Deviations, d.Margin, d.poolOnly = deviations, margin, "SuccessRate" }
}

// Quorum holds back a Pool's SuccessRate unless so many hosts have had so many
// outcomes each in the Interval, and compares only those. The default is 5 hosts
// and 100 calls.
func Quorum(hosts, calls int) Option {
	return func(d *draft) { d.QuorumHosts, d.QuorumCalls, d.poolOnly = hosts, calls, "Quorum" }
}
