package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
)

const (
	// MaxDuration is the longest that an override may last. It is also how long
	// each stays on record, so that an older one cannot come back in its place.
	MaxDuration = 7 * 24 * time.Hour
	// MaxOverrides is how many names may have an override on record.
	MaxOverrides = 1000
)

// Control sets modes across a fleet. It need not be one of the instances.
type Control struct{ store store }

// NewControl returns the control of the fleet with the given name.
func NewControl(client redis.Scripter, name string) (*Control, error) {
	s, err := newStore(client, name)
	if err != nil {
		return nil, err
	}
	return &Control{s}, nil
}

// Override is a mode that is in force across the fleet.
type Override struct {
	Name string        `json:"name"`
	Mode cb.Mode       `json:"mode"`
	Left time.Duration `json:"left"`
}

// Override puts the breaker, set or stack with the given name in a mode on every
// instance, from its next sync until d from now. Each then goes back to the mode
// that it had. The mode is ForcedOpen, Disabled or MetricsOnly.
func (c *Control) Override(ctx context.Context, name string, mode cb.Mode, d time.Duration) error {
	switch {
	case mode != cb.ForcedOpen && mode != cb.Disabled && mode != cb.MetricsOnly:
		return fmt.Errorf("fleet %q: the mode is %v, want forced-open, disabled or metrics-only", c.store.name, mode)
	case d <= 0 || d > MaxDuration:
		return fmt.Errorf("fleet %q: the duration is %v, want above 0 and at most %v", c.store.name, d, MaxDuration)
	}
	return c.issue(ctx, record{name: name, mode: mode, duration: d})
}

// Release ends any override of name.
func (c *Control) Release(ctx context.Context, name string) error {
	return c.issue(ctx, record{name: name})
}

func (c *Control) issue(ctx context.Context, r record) error {
	if r.name == "" {
		return fmt.Errorf("fleet %q: the breaker's name is empty", c.store.name)
	}
	_, _, err := c.store.merge(ctx, r)
	return err
}

// Overrides returns the overrides in force, by name.
func (c *Control) Overrides(ctx context.Context) ([]Override, error) {
	records, reply, err := c.store.merge(ctx)
	var inForce []Override
	for _, r := range records {
		if left := r.left(reply.now); left > 0 {
			inForce = append(inForce, Override{r.name, r.mode, left})
		}
	}
	slices.SortFunc(inForce, func(a, b Override) int { return cmp.Compare(a.Name, b.Name) })
	return inForce, err
}

// A record is an override as Redis holds it. A release is a record of no
// duration, which tells it apart from Redis having lost the override.
type record struct {
	name     string
	version  moment
	duration time.Duration
	mode     cb.Mode
}

func (r record) left(now moment) time.Duration {
	return r.duration - time.Duration(max(now-r.version, 0))*time.Microsecond
}

// merge stores those of the records that are newer than Redis's, and returns all
// that Redis then has. A record with no version is issued now.
func (s store) merge(ctx context.Context, offered ...record) (map[string]record, reply, error) {
	args := []any{MaxDuration.Milliseconds(), MaxOverrides}
	for _, r := range offered {
		args = append(args, r.name, int64(r.version), r.duration.Microseconds(), r.mode.String())
	}
	reply, err := s.run(ctx, overridesScript, []string{s.key("overrides")}, args)
	if err != nil {
		return nil, reply, err
	}
	records := map[string]record{}
	for i := 0; i+1 < len(reply.items); i += 2 {
		r, microseconds, mode := record{name: reply.items[i]}, int64(0), ""
		if _, err = fmt.Sscanf(reply.items[i+1], "%d %d %s", &r.version, &microseconds, &mode); err == nil {
			err = r.mode.UnmarshalText([]byte(mode))
		}
		if err != nil {
			return nil, reply, fmt.Errorf("fleet %q: the override of %q: %w", s.name, r.name, err)
		}
		r.duration = time.Duration(microseconds) * time.Microsecond
		records[r.name] = r
	}
	return records, reply, nil
}
