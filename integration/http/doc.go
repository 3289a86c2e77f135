// Package http tests cbhttp over real sockets, with a proxy that breaks the network.
package http
