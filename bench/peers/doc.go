// Package peers times quickbreak beside other Go circuit breakers. It is a
// module of its own so that the library does not depend on them.
//
//	go test -C bench/peers -run '^$' -bench . -cpu 1,2
package peers
