package fleet_test

import (
	"context"
	"log"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/cbredis/fleet"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func Example() {
	breakers := registry.New()
	if err := breakers.AddBreaker(cb.Must(cb.New("payments"))); err != nil {
		log.Fatal(err)
	}
	f, err := fleet.New(redis.NewClient(&redis.Options{Addr: "localhost:6379"}), "checkout", breakers)
	if err != nil {
		log.Fatal(err)
	}
	go f.Run(context.Background())
}

func ExampleControl_Override() {
	control := cb.Must(fleet.NewControl(redis.NewClient(&redis.Options{Addr: "localhost:6379"}), "checkout"))
	if err := control.Override(context.Background(), "payments", cb.ForcedOpen, 30*time.Minute); err != nil {
		log.Fatal(err)
	}
}
