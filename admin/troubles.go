package admin

import (
	"maps"
	"slices"
	"sync"

	"qdesk/backend"
)

// troubles are those of this process, by rule.
type troubles struct {
	mu     sync.Mutex
	byRule map[string]backend.Trouble
}

// NoteTrouble makes a trouble of this process a finding on the local context, until it is cleared.
func (c *Core) NoteTrouble(trouble backend.Trouble) {
	c.troubles.mu.Lock()
	defer c.troubles.mu.Unlock()
	if c.troubles.byRule == nil {
		c.troubles.byRule = map[string]backend.Trouble{}
	}
	c.troubles.byRule[trouble.Rule] = trouble
}

// ClearTrouble ends the trouble of that rule, if there is one.
func (c *Core) ClearTrouble(rule string) {
	c.troubles.mu.Lock()
	defer c.troubles.mu.Unlock()
	delete(c.troubles.byRule, rule)
}

// Troubles are those that have been noted and not cleared.
func (c *Core) Troubles() []backend.Trouble {
	c.troubles.mu.Lock()
	defer c.troubles.mu.Unlock()
	return slices.Collect(maps.Values(c.troubles.byRule))
}
