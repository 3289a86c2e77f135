package guard_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/cb/guard"
	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

func Example() {
	b := cb.Must(cb.New("payments"))
	s := cb.Must(guard.New("payments", guard.Breaker(b), guard.Retry(), guard.Timeout(time.Second), guard.Bulkhead(20)))

	calls := 0
	err := s.Do(context.Background(), func(context.Context) error {
		if calls++; calls == 1 {
			return errors.New("connection reset")
		}
		return nil
	})
	fmt.Println(err, "after", s.Stats().Retry.Retries, "retry")
	// Output: <nil> after 1 retry
}

func ExampleCallOr() {
	b := cb.Must(cb.New("prices"))
	s := cb.Must(guard.New("prices", guard.Breaker(b)))
	b.Trip()

	price, err := guard.CallOr(context.Background(), s,
		func(context.Context) (int, error) { return 120, nil },
		func(_ context.Context, why guard.Cause) (int, error) {
			fmt.Println("tried:", why.Tried())
			return 100, nil
		})
	fmt.Println(price, err)
	// Output:
	// tried: false
	// 100 <nil>
}

func ExampleSubmit() {
	s := cb.Must(guard.New("legacy", guard.Pool(8, 16), guard.Timeout(time.Millisecond)))
	never := make(chan string)
	defer close(never)

	_, err := guard.Submit(context.Background(), s, func(context.Context) (string, error) { return <-never, nil })
	fmt.Println(err)
	// Output: guard: "legacy": timed out after 1ms
}

func ExampleStack_Acquire() {
	s := cb.Must(guard.New("uploads", guard.Bulkhead(1)))

	attempt, _ := s.Acquire(context.Background())
	defer attempt.Finish(nil)

	_, err := s.Acquire(context.Background())
	fmt.Println(err, guard.Refused(err))
	// Output: guard: "uploads": bulkhead is full true
}

func ExampleByKey() {
	set := cb.Must(keyed.New[string]("orders"))
	shards := guard.ByKey(cb.Must(guard.New("orders", guard.Retry())), set)
	set.Get("shard-1").Trip()

	for _, key := range []string{"shard-1", "shard-2"} {
		err := shards.Do(context.Background(), key, func(context.Context) error { return nil })
		fmt.Println(key, "refused:", guard.Refused(err))
	}
	// Output:
	// shard-1 refused: true
	// shard-2 refused: false
}
