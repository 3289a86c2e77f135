package keyed_test

import (
	"errors"
	"fmt"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func Example() {
	shards := cb.Must(keyed.New[string]("orders", keyed.Limit(10_000), keyed.Each(cb.Consecutive(5))))

	for range 5 {
		permit, _ := shards.Get("shard-3").Allow()
		permit.Done(errors.New("connection refused"))
	}
	for _, shard := range []string{"shard-2", "shard-3"} {
		permit, err := shards.Get(shard).Allow()
		permit.Done(nil)
		fmt.Println(err)
	}
	// Output:
	// <nil>
	// cb: breaker "orders/shard-3" is open (streak)
}

func ExampleFor() {
	type route struct{ Host, Method string }
	upload := route{"files", "PUT"}
	routes := cb.Must(keyed.New[route]("api", keyed.Each(cb.Consecutive(5)), keyed.For(upload, cb.Consecutive(2))))

	for _, r := range []route{{"files", "GET"}, upload} {
		b := routes.Get(r)
		fmt.Println(b.Name(), b.Config().Streak)
	}
	// Output:
	// api/files,GET 5
	// api/files,PUT 2
}

func ExamplePool() {
	pool := cb.Must(keyed.NewPool("search", []string{"a", "b", "c"}))

	calls := map[string]int{}
	for range 105 {
		host, permit, err := pool.Pick()
		if err != nil {
			continue
		}
		calls[host]++
		if host == "b" {
			err = errors.New("connection refused")
		}
		permit.Done(err)
	}
	fmt.Println(calls)
	// Output: map[a:50 b:5 c:50]
}
