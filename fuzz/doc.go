// Package fuzz holds the evidence that the breaker is correct. It is all tests,
// and nothing imports it.
//
//	TestModel…, FuzzModel     cb against package model, call by call
//	TestWindow…, FuzzWindow   ring's windows against a list of what happened
//	TestLinearizable…         histories from real threads, checked by porcupine
//	TestStress…               many goroutines on the real clock, for -race
//
// The first two play stories, one step to a line:
//
//	new Consecutive(3) OpenFor(60ms,60ms) Jitter(0)
//	calls 3 0s failure
//	wait 60ms
//	expect half-open
//
// A failure is cut down to a short story and printed. Saved under
// testdata/model or testdata/window, that text replays with every go test.
//
// The flags -stories, -histories and -calls make the seeded tests longer, and
// -seed makes them different.
package fuzz
