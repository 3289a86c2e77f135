package gobreaker

import "fmt"

// CircuitBreaker guards functions that return a T.
type CircuitBreaker[T any] struct{ m machine }

// NewCircuitBreaker returns a closed breaker.
func NewCircuitBreaker[T any](st Settings) *CircuitBreaker[T] {
	b := new(CircuitBreaker[T])
	b.m.init(st)
	return b
}

// Name returns the name in its Settings.
func (b *CircuitBreaker[T]) Name() string { return b.m.settings.Name }

// State returns the state, after any transition that time has made due.
func (b *CircuitBreaker[T]) State() State { return b.m.current().state }

// Counts returns the counts as the last call left them, however long ago that was.
func (b *CircuitBreaker[T]) Counts() Counts { return b.m.counts() }

// Execute runs req if the breaker admits it, and returns its results or the
// rejection. A panic in req is judged as an error, and then raised again. A
// successful call on a closed breaker neither blocks nor allocates, except at
// the end of an Interval or a BucketPeriod.
func (b *CircuitBreaker[T]) Execute(req func() (T, error)) (result T, err error) {
	ticket, err := b.m.admit()
	if err != nil {
		return result, err
	}
	returned := false
	defer func() {
		if returned {
			return
		}
		if problem := recover(); problem != nil {
			b.m.report(ticket, fmt.Errorf("%v", problem))
			panic(problem)
		}
	}()
	result, err = req()
	returned = true
	b.m.report(ticket, err)
	return result, err
}

// TwoStepCircuitBreaker is a breaker for callers that make the call themselves.
type TwoStepCircuitBreaker[T any] struct{ b *CircuitBreaker[T] }

// NewTwoStepCircuitBreaker returns a closed breaker.
func NewTwoStepCircuitBreaker[T any](st Settings) *TwoStepCircuitBreaker[T] {
	return &TwoStepCircuitBreaker[T]{NewCircuitBreaker[T](st)}
}

// Name is CircuitBreaker.Name.
func (t *TwoStepCircuitBreaker[T]) Name() string { return t.b.Name() }

// State is CircuitBreaker.State.
func (t *TwoStepCircuitBreaker[T]) State() State { return t.b.State() }

// Counts is CircuitBreaker.Counts.
func (t *TwoStepCircuitBreaker[T]) Counts() Counts { return t.b.Counts() }

// Allow asks to make a call. It returns the function that reports the call's
// error, or nil and the rejection. Each use of that function is counted.
func (t *TwoStepCircuitBreaker[T]) Allow() (done func(err error), err error) {
	ticket, err := t.b.m.admit()
	if err != nil {
		return nil, err
	}
	return ticket.done, nil
}
