// Package model is the documented behaviour of a breaker, as plain code for one
// goroutine. It takes its types from package cb and none of its logic.
//
// A [Breaker] has no clock, no source of chance and no callbacks. Its user sets
// Now, Random and Veto, and reads Events and Verdicts. A [Window] is a list of
// what happened, added up afresh for every question.
//
// To read it, start with Allow and Done in calls.go.
package model
