package cbgrpc

import (
	"strings"

	"github.com/puzpuzpuz/xsync/v4"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// declared remembers the methods that the registry has, so it is no larger than that.
var declared = xsync.NewMap[string, bool]()

// DeclaredIdempotent reports whether a method's definition, as linked into this
// program, has an idempotency_level of IDEMPOTENT or NO_SIDE_EFFECTS.
func DeclaredIdempotent(method string) bool {
	if safe, ok := declared.Load(method); ok {
		return safe
	}
	name := strings.Replace(strings.TrimPrefix(method, "/"), "/", ".", 1)
	found, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(name))
	if err != nil {
		return false
	}
	options, _ := found.Options().(*descriptorpb.MethodOptions)
	safe := options.GetIdempotencyLevel() != descriptorpb.MethodOptions_IDEMPOTENCY_UNKNOWN
	declared.Store(method, safe)
	return safe
}
