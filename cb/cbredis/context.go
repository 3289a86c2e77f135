package cbredis

import "context"

// Exempt returns a context whose commands pass every hook of this package, neither
// refused nor counted, as suits a health check.
func Exempt(ctx context.Context) context.Context { return &passing{ctx, nil} }

// passing is a context whose commands pass one hook, or with none given, all.
type passing struct {
	context.Context
	hook *hook
}

func (p *passing) Value(key any) any {
	if h, ok := key.(*hook); ok && (p.hook == h || p.hook == nil) {
		return p
	}
	return p.Context.Value(key)
}

func (h *hook) passes(ctx context.Context) bool { return ctx.Value(h) != nil }
