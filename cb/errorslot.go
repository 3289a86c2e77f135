package cb

import "github.com/quickbreak-go/quickbreak/internal/atom"

// An errorSlot keeps a recent error without allocating. An error is two words,
// so a caller claims the slot to touch it. One that finds it claimed does
// without: nobody waits for the sake of a diagnostic.
type errorSlot struct {
	claimed atom.Word
	err     error
}

func (s *errorSlot) offer(err error) {
	if s.claimed.CompareAndSwap(0, 1) {
		s.err = err
		s.claimed.Store(0)
	}
}

func (s *errorSlot) peek() (err error) {
	if s.claimed.CompareAndSwap(0, 1) {
		err = s.err
		s.claimed.Store(0)
	}
	return err
}
