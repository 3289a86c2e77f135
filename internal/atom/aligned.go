package atom

import "sync/atomic"

// aligned puts the field after it on an 8-byte boundary, which 32-bit machines
// need and go.uber.org/atomic does not ask for.
type aligned [0]atomic.Uint64
