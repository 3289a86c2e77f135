package fuzz

import (
	"context"
	"errors"
	"time"

	"github.com/quickbreak-go/quickbreak/cb"
	"github.com/quickbreak-go/quickbreak/fuzz/model"
)

// A breakerPlayer plays a story on a breaker and on the model.
type breakerPlayer struct {
	world
	settings settings
	real     *cb.Breaker
	model    *model.Breaker
	permits  map[string]*permits

	arbitrated bool
	events     []cb.Event
	verdicts   []cb.Reason
	// windowStart is when the time window's first bucket began.
	windowStart time.Time
}

type permits struct {
	real  cb.Permit
	model model.Permit
}

const breakerName = "story"

func newBreakerPlayer() player {
	return &breakerPlayer{world: world{now: time.Now()}, permits: map[string]*permits{}}
}

func (p *breakerPlayer) play(verb string, args *words) {
	if (verb == "new") != (p.real == nil) {
		panic(nonsensef("new must be the first step, and only that"))
	}
	switch verb {
	case "new": // OPTION…, which may include Clock and Arbiter
		p.create(*args)
	case "reconfigure": // OPTION…
		p.reconfigure(*args)

	case "allow": // PERMIT; one that had this name is lost
		p.permits[args.next()] = p.allow()
	case "answered": // PERMIT
		permit := p.permit(args.next())
		permit.real.Answered()
		p.model.Answered(&permit.model)
	case "done": // PERMIT ENDING
		p.done(p.permit(args.next()), lookUp(endings, args.next()))
	case "calls", "do": // N TIME-EACH-TAKES ENDING…
		n, takes, ends := args.int(), args.duration(), pattern(args, endings)
		for i := range n {
			p.call(verb == "do", takes, ends[i%len(ends)])
			p.compareEvents()
		}
	case "lose": // N TIME-AFTER-EACH
		n, gap := args.int(), args.duration()
		for range n {
			p.allow()
			p.wait(gap)
		}
	case "do-too-late":
		err := p.real.Do(cancelled(), func(context.Context) error { return errDown })
		agree("Do's error", err, context.Canceled)

	case "wait": // TIME
		p.wait(args.duration())
	case "wait-out": // OFFSET from the end of the open wait
		p.wait(p.model.WaitLeft() + args.duration())
	case "wait-for-edge": // OFFSET from the end of the bucket
		if c := p.model.Config; c.Buckets > 0 {
			width := c.TimeWindow / time.Duration(c.Buckets)
			p.wait(width - p.now.Sub(p.windowStart)%width + args.duration())
		}
	case "age": // POWER of two that the counters are about to reach
		p.age(args.int())
	case "random": // NUMBER that Random gives from now on
		p.model.Random = args.float()
	case "veto", "consent": // what the Arbiter does from now on
		p.model.Veto = p.arbitrated && verb == "veto"

	case "trip":
		agree("TripBecause", p.real.TripBecause("drill"), p.model.Trip("drill"))
	case "trip-for": // TIME
		wait := args.duration()
		p.real.TripFor(wait)
		p.model.TripFor(wait)
	case "reset":
		p.real.Reset()
		p.model.Reset()
	case "mode": // MODE
		var m cb.Mode
		err := m.UnmarshalText([]byte(args.next()))
		p.real.SetMode(sensible(m, err))
		p.model.SetMode(m)

	case "watch": // and stop again, which changes nothing
		p.real.Watch(func(cb.Event) {})()
	case "state":
		agree("State", p.real.State(), p.model.State())
	case "stats":
		p.compareStats()
	case "expect": // STATE, which holds the model itself to an example
		agree("the model's state", p.model.State().String(), args.next())
		p.compareStats()
	default:
		panic(nonsensef("%q is not a step", verb))
	}
	p.compare()
}

func (p *breakerPlayer) wait(d time.Duration) {
	p.world.wait(d)
	p.model.Now = p.now
}

func (p *breakerPlayer) create(options []string) {
	p.settings = settings{Settings: model.Defaults()}
	opts := []cb.Option{
		cb.Random(func() float64 { return p.model.Random }),
		cb.OnTransition(func(e cb.Event) { p.events = append(p.events, e) }),
	}
	for _, word := range options {
		switch word {
		case "Clock":
			p.given = true
			opts = append(opts, cb.Clock(p.clock))
		case "Arbiter":
			p.arbitrated = true
			opts = append(opts, cb.Arbiter(p.arbitrate))
		default:
			opts = append(opts, p.settings.option(word))
		}
	}
	config, ok := p.settings.InForce()
	b, err := cb.New(breakerName, opts...)
	agree("whether New accepts that", err == nil, ok)
	p.real, p.model, p.windowStart = sensible(b, err), model.New(config, p.now), p.now
	p.model.Random = 0.5
}

func (p *breakerPlayer) arbitrate(v cb.Verdict) {
	p.verdicts = append(p.verdicts, v.Reason)
	if !p.model.Veto {
		agree("whether a verdict trips", v.Trip(), true)
		agree("whether a verdict trips twice", v.Trip(), false)
	}
}

func (p *breakerPlayer) reconfigure(options []string) {
	next := p.settings
	var opts []cb.Option
	for _, word := range options {
		opts = append(opts, next.option(word))
	}
	config, ok := next.InForce()
	agree("whether Reconfigure accepts that", p.real.Reconfigure(opts...) == nil, ok)
	if !ok {
		return
	}
	if config.TimeWindow != p.settings.TimeWindow || config.Buckets != p.settings.Buckets {
		p.windowStart = p.now
	}
	p.settings = next
	p.model.Reconfigure(config)
}

func (p *breakerPlayer) permit(name string) *permits {
	if p.permits[name] == nil {
		p.permits[name] = new(permits)
	}
	return p.permits[name]
}

func (p *breakerPlayer) allow() *permits {
	got, err := p.real.Allow()
	want, rejection := p.model.Allow()
	compareAdmission(err, rejection)
	agree("whether the permit is a probe", got.Probe(), want.Probe())
	return &permits{got, want}
}

func (p *breakerPlayer) done(permit *permits, e ending) {
	e.report(&permit.real)
	p.model.Done(&permit.model, e.result(p.settings.classifies))
}

func (p *breakerPlayer) call(withDo bool, takes time.Duration, e ending) {
	if !withDo {
		permit := p.allow()
		p.wait(takes)
		p.done(permit, e)
		return
	}
	permit, rejection := p.model.Allow()
	if ran, err := p.do(takes, e); ran {
		compareAdmission(nil, rejection)
		agree("Do's error", err, e.Err)
	} else {
		compareAdmission(err, rejection)
		p.wait(takes)
	}
	p.model.Done(&permit, e.result(p.settings.classifies))
}

func (p *breakerPlayer) do(takes time.Duration, e ending) (ran bool, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	panics := e.Outcome == cb.Failure && e.Err == nil
	defer func() {
		if ran && panics {
			agree[any]("Do's panic", recover(), errDown)
		}
	}()
	err = p.real.Do(ctx, func(context.Context) error {
		ran = true
		p.wait(takes)
		if e.givenUp {
			cancel()
		}
		if panics {
			panic(errDown)
		}
		return e.err()
	})
	return ran, err
}

func compareAdmission(err error, want *model.Rejection) {
	agree("whether the call is admitted", err == nil, want == nil)
	if want == nil {
		return
	}
	open, ok := errors.AsType[*cb.OpenError](err)
	agree("whether the rejection is an OpenError and ErrOpen", ok && errors.Is(err, cb.ErrOpen), true)
	got := model.Rejection{Reason: open.Reason(), RetryAfter: open.RetryAfter()}
	if want.Failure != nil {
		got.Failure = open.LastFailure()
	}
	agree("the rejection", got, *want)
}

// compare looks at all that can be seen without changing what happens next.
func (p *breakerPlayer) compare() {
	if !p.model.WaitIsOver() {
		p.compareStats()
	}
	p.compareEvents()
	agree("Totals", p.real.Totals(), p.model.Total)
	agree("Mode", p.real.Mode(), p.model.Mode)
	agree("Config", p.real.Config(), p.model.Config)
	agreeOnAll("Buckets", p.real.Buckets(), p.model.Buckets())
}

func (p *breakerPlayer) compareStats() {
	got, want := p.real.Stats(), p.model.Stats()
	got.UnhealthySince, want.UnhealthySince = got.UnhealthySince.UTC(), want.UnhealthySince.UTC()
	agree("Stats", got, want)
}

func (p *breakerPlayer) compareEvents() {
	for i := range p.events {
		p.events[i].At = p.events[i].At.UTC()
	}
	for i, e := range p.model.Events {
		p.model.Events[i].Name, p.model.Events[i].At = breakerName, e.At.UTC()
		p.windowStart = e.At
	}
	if p.arbitrated {
		agreeOnAll("what the Arbiter was offered", p.verdicts, p.model.Verdicts)
	}
	agreeOnAll("what the listener heard", p.events, p.model.Events)
	p.events, p.model.Events, p.verdicts, p.model.Verdicts = nil, nil, nil, nil
}
