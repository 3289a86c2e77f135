// Fleetctl sets a breaker's mode on every instance of a fleet.
//
//	fleetctl --redis redis://cache:6379 --fleet checkout set payments forced-open 30m
//	fleetctl --redis redis://cache:6379 --fleet checkout release payments
//
// Every command ends by listing the overrides in force.
package main

import (
	"context"
	"fmt"
	"time"

	"github.com/alecthomas/kong"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
)

type commands struct {
	Redis   string `required:"" env:"REDIS_URL" placeholder:"URL" help:"The fleet's Redis, as redis://host:port or rediss://host:port."`
	Cluster bool   `help:"The URL is that of a node of a Redis Cluster."`
	Fleet   string `required:"" placeholder:"NAME" help:"The fleet's name."`

	List    list    `cmd:"" help:"List the overrides in force."`
	Set     set     `cmd:"" help:"Put a breaker, set or stack in a mode everywhere, for a time."`
	Release release `cmd:"" help:"End an override."`
}

type set struct {
	Name string        `arg:"" help:"A breaker, a set, set/key or a stack."`
	Mode cb.Mode       `arg:"" help:"forced-open, disabled or metrics-only."`
	For  time.Duration `arg:"" help:"How long, such as 30m; at most 168h."`
}

func (s set) Run(control *fleet.Control) error {
	return control.Override(context.Background(), s.Name, s.Mode, s.For)
}

type release struct {
	Name string `arg:"" help:"The name that was set."`
}

func (r release) Run(control *fleet.Control) error {
	return control.Release(context.Background(), r.Name)
}

type list struct{}

func (list) Run() error { return nil }

func (c *commands) client() (redis.UniversalClient, error) {
	if c.Cluster {
		options, err := redis.ParseClusterURL(c.Redis)
		if err != nil {
			return nil, err
		}
		return redis.NewClusterClient(options), nil
	}
	options, err := redis.ParseURL(c.Redis)
	if err != nil {
		return nil, err
	}
	return redis.NewClient(options), nil
}

func main() {
	logging.Disable()
	var c commands
	command := kong.Parse(&c, kong.Description("Set a breaker's mode on every instance of a fleet."))
	client, err := c.client()
	command.FatalIfErrorf(err)
	control, err := fleet.NewControl(client, c.Fleet)
	command.FatalIfErrorf(err)
	command.FatalIfErrorf(command.Run(control))

	overrides, err := control.Overrides(context.Background())
	command.FatalIfErrorf(err)
	for _, o := range overrides {
		fmt.Printf("%q is %v for another %v\n", o.Name, o.Mode, o.Left.Round(time.Second))
	}
	if len(overrides) == 0 {
		fmt.Println("no override is in force")
	}
}
