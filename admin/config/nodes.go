package config

import (
	"errors"

	"qdesk/messages/content"
	"qdesk/nodes/node"
)

// checkNodes waits until all is decoded: a format may come after the node that names it, and a loop
// is made of several nodes.
func (d *decoder) checkNodes(settings *Settings, top []entry) error {
	section, _ := find(top, "nodes")
	nodes, err := d.entries("nodes", section.value)
	for _, e := range nodes {
		_, mistake := settings.Nodes[e.key].Conversion(content.Reader{Formats: settings.BodyFormats})
		if mistake, found := errors.AsType[node.KeyError](mistake); found {
			keys, _ := d.entries(e.key, e.value) // they were decoded
			key, _ := find(keys, mistake.Key)
			return d.errorAt(key.at, "node %s: %w", e.key, mistake)
		}
		if loop := node.CheckNoLoop(e.key, settings.Nodes, settings.Canonical); loop != nil {
			return d.errorAt(e.at, "node %s: %w", e.key, loop)
		}
	}
	return err
}
