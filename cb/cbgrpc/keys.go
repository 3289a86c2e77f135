package cbgrpc

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
)

// Call is what a key function knows of a call, besides its context.
type Call struct {
	// Method is the full name, such as "/shop.Orders/Get".
	Method string
	// Conn is the client's connection. It is nil on a server.
	Conn *grpc.ClientConn
}

// ByMethod is a key: the method's full name.
func ByMethod(_ context.Context, c Call) string { return c.Method }

// ByService is a key: the service's full name, such as "shop.Orders".
func ByService(_ context.Context, c Call) string {
	service, _, _ := strings.Cut(strings.TrimPrefix(c.Method, "/"), "/")
	return service
}

// ByHost is a key: the target that a client was made with, or on a server the
// authority that its client asked for.
func ByHost(ctx context.Context, c Call) string {
	if c.Conn != nil {
		return c.Conn.Target()
	}
	return first(metadata.ValueFromIncomingContext(ctx, ":authority"))
}

// ByMetadata returns a key: the first value of a metadata entry, outgoing on a
// client and incoming on a server. Calls without it share the empty key.
func ByMetadata(name string) func(context.Context, Call) string {
	return func(ctx context.Context, c Call) string {
		if c.Conn == nil {
			return first(metadata.ValueFromIncomingContext(ctx, name))
		}
		md, _ := metadata.FromOutgoingContext(ctx)
		return first(md.Get(name))
	}
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}
