package views

import (
	"context"
	"slices"
	"time"

	"qdesk/admin"
)

// namesFresh is how long the names of a context that is not polled serve before they are listed again.
const namesFresh = 30 * time.Second

type namesKey struct {
	kind    admin.ParamType
	context string
}

// listedNames are those of a context outside the scope.
type listedNames struct {
	names   []string
	askedAt time.Time
}

// names are those that a parameter of the type may take, on the contexts if it is a queue or a topic.
// It answers at once, with what is known by now.
func (c *console) names(kind admin.ParamType, contexts ...string) (names []string) {
	switch {
	case c.offline:
		return nil
	case kind == admin.ContextName:
		return c.contextNames()
	case kind == admin.NodeName:
		return c.scopeWatch.nodeNames()
	}
	for _, name := range contexts {
		if c.scope == "" || c.scope == name {
			names = append(names, c.scopeWatch.names(kind, c.listedAs(name))...)
		} else if len(contexts) == 1 && slices.Contains(c.contextNames(), name) {
			names = c.namesOutOfScope(namesKey{kind, name})
		}
	}
	return names
}

// listedAs is the name under which a context's rows are polled. Of the engine's two, only one is.
func (c *console) listedAs(name string) string {
	if same := c.core.Settings().Canonical(name); c.scoped().MayUse(same) {
		return same
	}
	return name
}

// namesOutOfScope lists in the background a context that the operator has named.
func (c *console) namesOutOfScope(key namesKey) []string {
	listed := c.listedNames[key]
	if time.Since(listed.askedAt) < namesFresh {
		return listed.names
	}
	c.listedNames[key] = listedNames{listed.names, time.Now()}
	c.shell.Go(func() {
		ctx, cancel := context.WithTimeout(c.ctx, namesFresh)
		defer cancel()
		names, _ := c.core.Names(ctx, c.caller, key.kind, key.context) // the action will say what is wrong
		slices.Sort(names)
		c.shell.Post(c.ctx, func() { c.listedNames[key] = listedNames{names, time.Now()} })
	})
	return listed.names
}

func (c *console) contextNames() []string { return c.core.ContextNames(c.caller) }
