package main

// mutants are named for the part that they break, so that -run can choose a part.
var mutants = []mutant{
	{
		"bucket/claim-is-a-store", exhaustive, "bucket/cell.go",
		"return c.held.CompareAndSwap(0, 1)", "c.held.Store(1); return true",
	},
	{
		"bucket/no-generation-check", exhaustive, "bucket/pinned.go",
		"c.gen.Load() == b.gen {", "c.gen.Load() >= b.gen {",
	},
	{
		"bucket/generation-before-base", exhaustive, "bucket/cell.go",
		"case serving < gen:", "case serving < gen:\nc.gen.Store(gen)",
	},
	{
		"bucket/unpinned-too-soon", exhaustive, "bucket/counter.go",
		"n := w.Add(1)\n\t\t\t\tstripe.Unpin()", "stripe.Unpin()\nn := w.Add(1)",
	},
	{
		"bucket/add-has-no-fence", exhaustive, "bucket/counter.go",
		"n := w.Add(1)", "n := w.Bump()",
	},
	{
		"bucket/spread-is-a-store", exhaustive, "bucket/counter.go",
		"c.stripes.CompareAndSwap(short, ", "c.stripes.Store(",
	},
	{
		"bucket/spins-for-a-claim", frozen, "bucket/counter.go",
		"\t\tc.spread(stripes)\n", "if stripes != nil { c.spread(stripes) }\n",
	},
	{
		"bucket/all-on-one-stripe", counted, "bucket/pinned.go",
		"t.cells[on.Stripe].tally[tally].Bump()", "t.cells[0].tally[tally].Add(1)",
	},
	{
		"ring/edge-off-by-one", model, "ring/slider.go",
		"if now < v.end {\n\t\t\treturn v", "if now <= v.end {\nreturn v",
	},
	{
		"ring/keeps-a-bucket-too-many", model, "ring/slider.go",
		"m.index+s.buckets <= index", "m.index+s.buckets < index",
	},
	{
		"ring/view-is-a-store", exhaustive, "ring/slider.go",
		"s.view.CompareAndSwap(v, &View{end: s.endOf(last.index)", "s.view.Store(&View{end: s.endOf(last.index)",
	},
	{
		"ring/counts-before-logs", exhaustive, "ring/count.go",
		"slowLogged, failuresLogged := w.slow.length.Load(), w.failures.length.Load()\n\t\tall := w.counts.Counts()",
		"all := w.counts.Counts()\nslowLogged, failuresLogged := w.slow.length.Load(), w.failures.length.Load()",
	},
	{
		"ring/reader-ignores-a-lap", exhaustive, "ring/places.go",
		"return lo, p.length.Load()-length+deepest < size", "return lo, true",
	},
	{
		"ring/length-is-a-store", exhaustive, "ring/places.go",
		"p.length.CompareAndSwap(length, length+1)", "p.length.Store(length + 1)",
	},
	{
		"ring/waits-for-a-writer", frozen, "ring/places.go",
		"p.length.CompareAndSwap(length, length+1)", "if won { p.length.Store(length + 1) }",
	},
	{
		"clock/armed-after-ringing", exhaustive, "internal/clock/alarm.go",
		"if !a.state.CompareAndSwap(arming, armed) {\n\t\ta.state.Store(0)\n\t}", "a.state.Store(armed)",
	},
	{
		"clock/timer-trusted-too-long", counted, "internal/clock/alarm.go",
		"TrustFor = 256", "TrustFor = 1024",
	},
	{
		"period/swap-is-a-store", exhaustive, "cb/period.go",
		"return p.b.period.CompareAndSwap(p, next)", "p.b.period.Store(next); return true",
	},
	{
		"period/grant-not-retired", exhaustive, "cb/period.go",
		"p.grant.retire()\n\treturn", "return",
	},
	{
		"period/late-result-counts", exhaustive, "cb/permit.go",
		"current.seq != issued.seq ||", "current.state == Open ||",
	},
	{
		"period/wait-ends-early", exhaustive, "cb/open.go",
		"if now < until {", "if now+1 < until {",
	},
	{
		"verdict/one-sum-only", exhaustive, "cb/verdict.go",
		"again, sameView := p.slider.Counts()", "again, sameView := window, view",
	},
	{
		"verdict/no-read-after-a-grant", exhaustive, "cb/verdict.go",
		"if p.grant.set(granted, mask) {\n\t\t\tcontinue\n\t\t}", "p.grant.set(granted, mask)",
	},
	{
		"verdict/no-look-after-the-add", exhaustive, "cb/permit.go",
		" || at.grant.view.Load() != view {", " {",
	},
	{
		"verdict/allowance-not-divided", exhaustive, "cb/verdict.go",
		"spare/float64(stripes)", "spare",
	},
	{
		"verdict/no-allowance", counted, "cb/verdict.go",
		"if stripes == 1 {", "if stripes >= 1 {",
	},
	{
		"verdict/lost-to-an-amendment", exhaustive, "cb/verdict.go",
		"if current == p || current == nil {", "if current == p || current == nil || r.kind.Failed() {",
	},
	{
		"verdict/number-from-the-old-window", exhaustive, "cb/verdict.go",
		"if current.bucket != p.bucket {", "if false {",
	},
	{
		"verdict/failure-has-no-fence", exhaustive, "cb/closed.go",
		"r.kind == bucket.Failure && p.rules.Streak > 0", "r.kind == bucket.Failure",
	},
	{
		"streak/run-is-a-store", exhaustive, "cb/streak.go",
		"if !s.run.CompareAndSwap(uint64(old), uint64(next)) {\n\t\t\tcontinue\n\t\t}", "s.run.Store(uint64(next))",
	},
	{
		"streak/start-moves-back", exhaustive, "cb/streak.go",
		"old >= want ||", "old == want ||",
	},
	{
		"stall/finish-not-rechecked", exhaustive, "cb/stall.go",
		" && run(s.run.Load()) == old", "",
	},
	{
		"probe/one-too-many", exhaustive, "cb/halfopen.go",
		"next.leases.count()+next.results >= p.rules.Probes", "next.leases.count() >= p.rules.Probes",
	},
	{
		"probe/result-lost-to-a-race", exhaustive, "cb/halfopen.go",
		"default:\n\t\t\tcontinue", "default:\nreturn",
	},
	{
		"probe/timer-trusted-for-good", counted, "cb/reject.go",
		"p.dropExpiredLeases()", "",
	},
	{
		"events/watch-leaves-the-period", exhaustive, "cb/events.go",
		"p.grant.isRetired() && p.amend(", "false && p.amend(",
	},
	{
		"events/no-second-look", exhaustive, "cb/events.go",
		"done = q.taken.Load() == q.b.period.Load().notice.number || !q.delivering.CompareAndSwap(0, 1)", "done = true",
	},
	{
		"events/two-deliverers", exhaustive, "cb/events.go",
		"if q.delivering.CompareAndSwap(0, 1) {", "if q.delivering.Load() == 0 {\nq.delivering.Store(1)",
	},
	{
		"stats/reads-an-ended-bucket", exhaustive, "cb/stats.go",
		"if b.period.Load().bucket != p.bucket {\n\t\t\t\tcontinue\n\t\t\t}", "",
	},
}
