package registry_test

import (
	"errors"
	"fmt"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
	"github.com/quickbreak-go/quickbreak/cb/registry"
)

func Example() {
	payments := cb.Must(cb.New("payments"))
	shards := cb.Must(keyed.New[int]("orders"))

	r := registry.New()
	if err := errors.Join(r.AddBreaker(payments), r.AddSet(shards)); err != nil {
		panic(err)
	}
	stop := r.Watch(func(e cb.Event) { fmt.Println("event:", e.Name, e.To) })
	defer stop()

	shards.Get(3).SetMode(cb.ForcedOpen)
	for b := range r.Breakers() {
		fmt.Println(b.Name(), b.State())
	}
	// Output:
	// event: orders/3 open
	// orders/3 open
	// payments closed
}
