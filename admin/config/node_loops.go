package config

import "qdesk/nodes/node"

// checkNodeLoops waits until all is decoded, since a loop is made of several nodes.
func (d *decoder) checkNodeLoops(settings *Settings, top []entry) error {
	section, _ := find(top, "nodes")
	nodes, err := d.entries("nodes", section.value)
	for _, e := range nodes {
		if loop := node.CheckNoLoop(e.key, settings.Nodes, settings.Canonical); loop != nil {
			return d.errorAt(e.at, "node %s: %w", e.key, loop)
		}
	}
	return err
}
