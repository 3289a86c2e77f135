// Package cbgrpc puts a breaker, a keyed set or a guard stack around gRPC clients
// and servers, for unary calls and streams.
//
//	conn, err := grpc.NewClient(addr, append(cbgrpc.DialOptions(b), creds)...)
//	server := grpc.NewServer(cbgrpc.GuardedServerOptions(stack)...)
//
// Replies and errors reach the caller unchanged, and [Outcome] says which codes
// are failures. A rejection is Unavailable with RetryInfo. It matches cb.ErrOpen
// where it was made, and [Rejected] knows it on either side of the wire.
//
// A stream is settled once, when it ends, and is never slow. Health checks pass
// untouched.
//
// The package is a module of its own, so that the breaker does not depend on gRPC.
package cbgrpc
