package admin

import (
	"reflect"
	"slices"

	"qdesk/admin/config"
	"qdesk/backend"
)

// generation is one reading of the settings, with the connections that it describes. It never changes.
type generation struct {
	settings *config.Settings
	links    map[string]*link
}

// newGeneration takes over each earlier link that still leads to the same place.
func (c *Core) newGeneration(settings *config.Settings, earlier map[string]*link) *generation {
	links := map[string]*link{}
	for _, context := range settings.Contexts {
		kept := earlier[context.Name]
		if kept == nil || !sameConnection(kept.settings.Connection, context.Connection) {
			kept = newLink(context, c.Logger(context.Type))
		}
		links[context.Name] = kept
	}
	if settings.Engine != "" {
		links[config.Local] = links[settings.Engine]
	}
	return &generation{settings, links}
}

// link returns a context's link. That of a context that a reload has removed refuses to open.
func (c *Core) link(name string) *link {
	if found := c.current.Load().links[name]; found != nil {
		return found
	}
	gone := newLink(config.Context{Name: name}, c.log)
	gone.retired.Store(true)
	return gone
}

// Reload takes over new settings, and returns the keys whose change waits for a restart.
// It stops the jobs and hosted nodes that they outdate, and starts none. Calls must not overlap.
func (c *Core) Reload(settings *config.Settings) (needRestart []string) {
	old := c.current.Load()
	needRestart = keepEngine(settings, old.settings)
	next := c.newGeneration(settings, old.links)
	c.current.Store(next)
	// Jobs and nodes go first, to release what they hold while their connections are open.
	c.jobs.stopOn(func(name string) bool { return next.links[name] != old.links[name] })
	c.StopForbiddenJobs()
	c.nodes.stopThose((*hostedNode).outdated)
	for name, link := range old.links {
		if next.links[name] == link {
			continue
		}
		if err := link.retire(); err != nil {
			c.Logger("admin").Warn("a replaced connection did not close cleanly", "context", name, "error", err)
		}
	}
	return needRestart
}

// keepEngine puts the running engine into the next settings, since leases and
// ledgers cannot move under their nodes. It returns the keys that it overrode.
func keepEngine(next, old *config.Settings) (overridden []string) {
	running := old.Contexts[0]
	switch {
	case next.Engine == old.Engine && sameConnection(next.Contexts[0].Connection, running.Connection):
		return nil
	case next.Engine == "" && old.Engine == "":
		overridden = []string{"embedded_engine"}
	default:
		overridden = []string{"engine"}
	}
	next.Engine, next.Embedded, next.Contexts[0] = old.Engine, old.Embedded, running
	if old.Engine == "" {
		return overridden
	}
	running.Name = old.Engine
	if i := slices.IndexFunc(next.Contexts, func(context config.Context) bool {
		return context.Name == old.Engine
	}); i < 0 {
		next.Contexts = append(next.Contexts, running)
	} else {
		running.ReadOnly, next.Contexts[0].ReadOnly = next.Contexts[i].ReadOnly, next.Contexts[i].ReadOnly
		running.Production, next.Contexts[0].Production = next.Contexts[i].Production, next.Contexts[i].Production
		next.Contexts[i] = running
	}
	return overridden
}

// sameConnection compares what the file says. A driver's own function among the fields never equals itself.
func sameConnection(a, b backend.Settings) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	if x.Type() != y.Type() || x.Kind() != reflect.Pointer {
		return reflect.DeepEqual(a, b)
	}
	for field, value := range x.Elem().Fields() {
		if field.IsExported() && !reflect.DeepEqual(value.Interface(), y.Elem().FieldByIndex(field.Index).Interface()) {
			return false
		}
	}
	return true
}

// AddContext writes a context into the settings file and takes it into use. Other
// edits to the file are not taken over, so no connection, job or node is disturbed.
func (c *Core) AddContext(addition *config.Addition) error {
	c.adding.Lock()
	defer c.adding.Unlock()
	if err := addition.Write(); err != nil {
		return err
	}
	next := *c.Settings()
	next.Contexts = append(slices.Clone(next.Contexts), addition.Context)
	c.Reload(&next)
	return nil
}

// SetTrouble makes a trouble of this process, such as a failed reload, a finding on the local context. Nil ends it.
func (c *Core) SetTrouble(trouble *backend.Trouble) { c.trouble.Store(trouble) }

// Trouble is what was last set, or nil.
func (c *Core) Trouble() *backend.Trouble { return c.trouble.Load() }
