package main

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/quickbreak-go/quickbreak/cb/admin"
)

type ctlCmd struct {
	Service ctlClient `embed:""`

	List    ctlListCmd    `cmd:"" help:"List breakers, worst first."`
	Show    ctlShowCmd    `cmd:"" help:"Show the state, counts, settings and history of a breaker, a set or a stack."`
	History ctlHistoryCmd `cmd:"" help:"List the latest transitions and actions."`

	ForceOpen ctlTimedCmd  `cmd:"" help:"Reject every call."`
	Disable   ctlTimedCmd  `cmd:"" help:"Admit every call, and judge none."`
	Observe   ctlTimedCmd  `cmd:"" help:"Run the rules, but admit every call."`
	Auto      ctlTimedCmd  `cmd:"" help:"Let the rules decide again."`
	Trip      ctlTimedCmd  `cmd:"" help:"Open now, and probe when the time is up."`
	Reset     ctlActionCmd `cmd:"" help:"Close now, with an empty window."`
}

type ctlListCmd struct {
	Filter []string `arg:"" optional:"" help:"Words that a name must hold."`
	Show   string   `default:"all" enum:"all,open,half-open,closed,overridden" help:"Which breakers: ${enum}."`
	Limit  int      `default:"100" help:"The most breakers to list, up to 10000."`
	Offset int      `help:"How many of the worst to skip."`
}

func (l *ctlListCmd) Run(ctx context.Context, c *console, ctl *ctlCmd) error {
	query := url.Values{
		"filter": {strings.Join(l.Filter, " ")}, "show": {l.Show},
		"limit": {strconv.Itoa(l.Limit)}, "offset": {strconv.Itoa(l.Offset)},
	}
	return ask(ctx, c, &ctl.Service, ctlRequest{endpoint: "breakers", query: query}, printListing)
}

type ctlShowCmd struct {
	Name string `arg:"" help:"A breaker, a set, set/key or a stack."`
}

func (s *ctlShowCmd) Run(ctx context.Context, c *console, ctl *ctlCmd) error {
	return ask(ctx, c, &ctl.Service, ctlRequest{endpoint: "detail", query: url.Values{"name": {s.Name}}}, printDetail)
}

type ctlHistoryCmd struct {
	Filter []string `arg:"" optional:"" help:"Words that a name must hold."`
}

func (h *ctlHistoryCmd) Run(ctx context.Context, c *console, ctl *ctlCmd) error {
	query := url.Values{"filter": {strings.Join(h.Filter, " ")}, "limit": {"1"}}
	return ask(ctx, c, &ctl.Service, ctlRequest{endpoint: "breakers", query: query}, printHistory)
}

// ctlActionCmd takes the action that its command is named after.
type ctlActionCmd struct {
	Name string `arg:"" help:"A breaker, a whole set, or set/key."`
	Note string `help:"Why, for the service's log."`
}

func (a *ctlActionCmd) Run(ctx context.Context, c *console, ctl *ctlCmd, command *kong.Context) error {
	return a.take(ctx, c, ctl, command, "")
}

func (a *ctlActionCmd) take(ctx context.Context, c *console, ctl *ctlCmd, command *kong.Context, length string) error {
	action := admin.Action{Name: a.Name, Verb: admin.Verb(command.Selected().Name), For: length, Note: a.Note}
	return ask(ctx, c, &ctl.Service, ctlRequest{endpoint: "actions", action: &action}, printRecord)
}

type ctlTimedCmd struct {
	Action ctlActionCmd `embed:""`
	For    string       `placeholder:"DURATION" help:"How long, such as 10m. Without it a mode stays, and a trip has the breaker's own wait."`
}

func (t *ctlTimedCmd) Run(ctx context.Context, c *console, ctl *ctlCmd, command *kong.Context) error {
	return t.Action.take(ctx, c, ctl, command, t.For)
}
