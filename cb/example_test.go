package cb_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
)

func Example() {
	b := cb.Must(cb.New("payments", cb.Consecutive(2), cb.OpenFor(time.Minute, time.Hour)))
	for range 3 {
		err := b.Do(context.Background(), func(context.Context) error { return errors.New("connection refused") })
		fmt.Println(err)
	}
	// Output:
	// connection refused
	// connection refused
	// cb: breaker "payments" is open (streak)
}

func ExampleBreaker_Allow() {
	b := cb.Must(cb.New("payments"))
	permit, err := b.Allow()
	if err != nil {
		return // errors.Is(err, cb.ErrOpen)
	}
	permit.Done(errors.New("connection refused"))
	fmt.Println(b.Stats().Window.Failures)
	// Output: 1
}

func ExampleCall() {
	notFoundIsFine := func(err error) cb.Outcome {
		if errors.Is(err, fs.ErrNotExist) {
			return cb.Success
		}
		return cb.Failure
	}
	b := cb.Must(cb.New("users", cb.Consecutive(1), cb.Classify(notFoundIsFine)))
	_, err := cb.Call(context.Background(), b, func(context.Context) (string, error) { return "", fs.ErrNotExist })
	fmt.Println(err, "/", b.State())
	// Output: file does not exist / closed
}

func ExampleOnTransition() {
	b := cb.Must(cb.New("geo", cb.OnTransition(func(e cb.Event) {
		fmt.Printf("%s: %v to %v (%s)\n", e.Name, e.From, e.To, e.Reason)
	})))
	b.Trip()
	b.Reset()
	// Output:
	// geo: closed to open (manual)
	// geo: open to closed (reset)
}
