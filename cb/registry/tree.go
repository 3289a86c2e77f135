package registry

import (
	"strings"

	"github.com/quickbreak-go/quickbreak/cb/keyed"
)

// A tree holds the names of breakers and sets, cut at their slashes, so that each
// question about a name reads it once.
type tree struct {
	children map[string]*tree
	// names counts those that end here or below. A child with none is dropped.
	names int
	// set is the set whose name ends here, if one does.
	set keyed.Group
}

// add takes a name that the tree does not have. set is nil for a breaker's.
func (t *tree) add(name string, set keyed.Group) {
	for part := range strings.SplitSeq(name, "/") {
		if t.children == nil {
			t.children = map[string]*tree{}
		}
		if t.children[part] == nil {
			t.children[part] = new(tree)
		}
		t = t.children[part]
		t.names++
	}
	t.set = set
}

// remove takes a name that the tree has.
func (t *tree) remove(name string) {
	for part := range strings.SplitSeq(name, "/") {
		child := t.children[part]
		if child.names--; child.names == 0 {
			delete(t.children, part)
			return
		}
		t = child
	}
	t.set = nil
}

// hasBelow reports whether any name begins with this one and a slash.
func (t *tree) hasBelow(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if t = t.children[part]; t == nil {
			return false
		}
	}
	return len(t.children) > 0
}

// owner returns the set, if any, that a member of this name would be in, and its
// key's text. There cannot be two.
func (t *tree) owner(name string) (keyed.Group, string) {
	for {
		part, rest, cut := strings.Cut(name, "/")
		if t = t.children[part]; t == nil || !cut {
			return nil, ""
		}
		if t.set != nil {
			return t.set, rest
		}
		name = rest
	}
}
