package fleet

import (
	"context"
	_ "embed" // for the scripts
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb/cbredis"
)

// keyPrefix carries the version of the format of every key and value. Instances
// with different versions share nothing.
const keyPrefix = "quickbreak:v1:"

var (
	//go:embed sync.lua
	syncSource string
	//go:embed overrides.lua
	overridesSource string

	syncScript      = redis.NewScript(syncSource)
	overridesScript = redis.NewScript(overridesSource)
)

// A moment is a reading of the Redis server's clock, in microseconds. It is the
// only clock that instances share.
type moment int64

// A store is one fleet's keys in Redis.
type store struct {
	client redis.Scripter
	name   string
	prefix string
}

func newStore(client redis.Scripter, name string) (store, error) {
	switch {
	case client == nil:
		return store{}, fmt.Errorf("fleet %q: the Redis client is nil", name)
	case name == "":
		return store{}, errors.New("fleet: the name is empty")
	}
	// The braces put all the keys in one slot of a cluster, as a script needs.
	return store{client, name, keyPrefix + "{" + url.QueryEscape(name) + "}:"}, nil
}

func (s store) key(name string) string { return s.prefix + name }

// A reply is what both scripts return.
type reply struct {
	now moment
	// revision changes whenever the overrides do.
	revision string
	items    []string
}

func (s store) run(ctx context.Context, script *redis.Script, keys []string, args []any) (reply, error) {
	// Forcing open a breaker on this very client must not cut off its own release.
	words, err := script.Run(cbredis.Exempt(ctx), s.client, keys, args...).StringSlice()
	if err == nil {
		// By default go-redis reads on past a deadline, and a late reply is stale.
		err = ctx.Err()
	}
	if err != nil {
		return reply{}, fmt.Errorf("fleet %q: %w", s.name, err)
	}
	if len(words) >= 2 {
		if now, err := strconv.ParseInt(words[0], 10, 64); err == nil {
			return reply{moment(now), words[1], words[2:]}, nil
		}
	}
	return reply{}, fmt.Errorf("fleet %q: the server's reply is not the script's", s.name)
}
