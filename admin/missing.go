package admin

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"qdesk/admin/config"
	"qdesk/backend"
	"qdesk/backend/retry"
	"qdesk/codec/spelling"
)

// hintTimeout is as long as a failure waits for a better hint.
const hintTimeout = 2 * time.Second

// givenName is a value of a parameter that names a queue, a topic or a node.
type givenName struct {
	param Param
	name  string
	// mention is where a failure's message last speaks of it.
	mention int
}

// hintAtMissing returns the hint for a NotFound failure: which name may have been meant, or where the one given is.
func (c *Call) hintAtMissing(failure *backend.Error) string {
	// The call's own context may carry leave to use the terminal, or to try a refused password again. A hint has neither.
	ctx, cancel := context.WithTimeout(retry.Unbidden(context.Background()),
		min(hintTimeout, cmp.Or(c.Timeout, hintTimeout)))
	defer cancel()
	defer context.AfterFunc(c.lifetime, cancel)()
	for _, given := range c.namesIn(failure.Message) {
		if hint, isMissing := c.hintAt(ctx, given, failure.Hint); isMissing {
			return hint
		}
	}
	return failure.Hint
}

// namesIn returns the given names that a message speaks of. The last comes first, since a message ends with its cause.
func (c *Call) namesIn(message string) (names []givenName) {
	// The subjects in a node's ledger are not a context's to have.
	first, _ := c.Action.Positional(0)
	for _, param := range c.Action.Params {
		if param.Type != NodeName && (!param.Type.IsInContext() || first.Type == NodeName) {
			continue
		}
		for _, name := range c.Args[param.Name] {
			if at := lastMention(message, name); at >= 0 {
				names = append(names, givenName{param, name, at})
			}
		}
	}
	slices.SortStableFunc(names, func(a, b givenName) int { return b.mention - a.mention })
	return names
}

// lastMention finds a name that is not a part of a longer word, or returns -1.
func lastMention(message, name string) int {
	if name == "" {
		return -1
	}
	spaced := strings.NewReplacer(":", " ", ",", " ", ";", " ", "'", " ", "(", " ", ")", " ")
	return max(strings.LastIndex(message, strconv.Quote(name)),
		strings.LastIndex(spaced.Replace(" "+message+" "), spaced.Replace(" "+name+" ")))
}

// hintAt falls back on the usual hint.
func (c *Call) hintAt(ctx context.Context, given givenName, usual string) (hint string, isMissing bool) {
	if given.param.Type == NodeName {
		names, _ := c.Core.nodeNames(ctx, c.Caller, c.Core.mayAskUnbidden(ctx, config.Local)) // those of the settings serve
		return cmp.Or(spelling.Ask(given.name, names), usual), !slices.Contains(names, given.name)
	}
	// A global action chooses its own context, unless it was given one.
	home := c.Action.ContextFor(given.param, c.Args)
	if !c.Action.Global || !c.AllContexts {
		home = cmp.Or(home, c.Context)
	}
	var near string
	if home != "" {
		here := c.survey(ctx, given, []string{home})[0]
		if here.holds || !here.lacks {
			return "", false
		}
		near = spelling.Ask(given.name, here.names)
	}
	var holders, unseen []string
	var nearElsewhere string
	for _, there := range c.survey(ctx, given, c.contextsBeside(home)) {
		switch guess := spelling.Ask(given.name, there.names); {
		case there.holds:
			holders = append(holders, there.context)
		case !there.lacks:
			unseen = append(unseen, there.context)
		case guess != "":
			nearElsewhere = cmp.Or(nearElsewhere, "on "+there.context+", "+guess)
		}
	}
	switch {
	case len(holders) > 0 && near != "":
		return c.wayTo(given, holders) + "; or " + near, true
	case len(holders) > 0:
		return c.wayTo(given, holders), true
	case near != "" || nearElsewhere != "" || len(unseen) == 0:
		return cmp.Or(near, nearElsewhere, usual), true
	}
	noun := "queue"
	if given.param.Type == TopicName {
		noun = "topic"
	}
	everywhere := JoinWords([]string{"qdesk", noun, "list", given.name, "--all-contexts"})
	return "it was not looked for on " + english.WordSeries(unseen, "or") + "; " + everywhere + " does", true
}

// wayTo says where a name is, and which flag leads there if one does.
func (c *Call) wayTo(given givenName, holders []string) string {
	place := given.name + " is on " + english.WordSeries(holders, "and")
	subject := slices.IndexFunc(c.Action.Params, func(p Param) bool { return p.Type.IsName() && c.Args.Has(p.Name) })
	flag, isGiven := "-c", !c.AllContexts
	switch {
	case c.Action.isDestination(given.param):
		flag, isGiven = "--"+toContext, c.Args.Has(toContext)
	case c.Action.Params[subject].Name != given.param.Name:
		return place + ", and is needed on this context"
	}
	ways := make([]string, len(holders))
	for i, holder := range holders {
		ways[i] = flag + " " + shellQuote(holder)
		if len(c.Core.Settings().ProductionAmong(holder)) > 0 {
			ways[i] += " (PRODUCTION)"
		}
	}
	if isGiven {
		return place + ": use " + english.WordSeries(ways, "or")
	}
	return place + ": add " + english.WordSeries(ways, "or")
}

// contextsBeside are the caller's other contexts that may hold queues or topics.
func (c *Call) contextsBeside(home string) (names []string) {
	settings := c.Core.Settings()
	for _, other := range c.Core.DistinctContexts(c.Caller) {
		_, lists := other.Connection.(backend.QuietOpener)
		mayHold := lists && (other.Name != config.Local || settings.EngineIsInUse()) || c.Core.CurrentConn(other.Name) != nil
		if mayHold && settings.Canonical(other.Name) != settings.Canonical(home) {
			names = append(names, other.Name)
		}
	}
	return names
}

// mayAskUnbidden reports whether a context can be asked with no risk and no stir.
func (c *Core) mayAskUnbidden(ctx context.Context, name string) bool {
	opener, tells := c.link(name).settings.Connection.(backend.QuietOpener)
	return c.CurrentConn(name) != nil || tells && opener.OpensQuietly(ctx)
}

// sighting is what one context says of a name. If it neither holds nor lacks it, it was passed over.
type sighting struct {
	context      string
	names        []string
	holds, lacks bool
}

// survey asks the contexts all at once, and leaves behind those that have not answered when ctx ends.
func (c *Call) survey(ctx context.Context, given givenName, contexts []string) []sighting {
	sightings, answers := make([]sighting, len(contexts)), make(chan sighting, len(contexts))
	for i, name := range contexts {
		sightings[i].context = name
		go func() { answers <- c.sight(ctx, given, name) }()
	}
	for range contexts {
		select {
		case answer := <-answers:
			sightings[slices.Index(contexts, answer.context)] = answer
		case <-ctx.Done():
			return sightings
		}
	}
	return sightings
}

func (c *Call) sight(ctx context.Context, given givenName, contextName string) sighting {
	seen := sighting{context: contextName}
	if _, err := c.Core.Context(c.Caller, contextName); err != nil || !c.Core.mayAskUnbidden(ctx, contextName) {
		return seen
	}
	names, err := c.Core.Names(ctx, c.Caller, given.param.Type, contextName)
	seen.names, seen.holds = names, slices.Contains(names, given.name)
	seen.lacks = !seen.holds && (err == nil || backend.KindOf(err) == backend.Unsupported)
	// A login that may not list can often still ask for one queue.
	inquirer, inquires := c.Core.CurrentConn(contextName).(backend.QueueInquirer)
	if inquires && given.param.Type == QueueName && !seen.holds && backend.KindOf(err) == backend.Denied {
		_, err := inquirer.InquireQueue(ctx, given.name)
		seen.holds, seen.lacks = err == nil, backend.KindOf(err) == backend.NotFound
	}
	return seen
}
