// Package grpc tests cbgrpc over real sockets, with a proxy that breaks the network.
package grpc
