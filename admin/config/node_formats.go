package config

import (
	"errors"

	"qdesk/messages/content"
	"qdesk/nodes/node"
)

// checkNodeFormats waits until all is decoded, since the formats may come after the nodes that name them.
func (d *decoder) checkNodeFormats(settings *Settings, top []entry) error {
	section, _ := find(top, "nodes")
	nodes, err := d.entries("nodes", section.value)
	for _, e := range nodes {
		_, mistake := settings.Nodes[e.key].Conversion(content.Reader{Formats: settings.BodyFormats})
		if mistake, found := errors.AsType[node.KeyError](mistake); found {
			keys, _ := d.entries(e.key, e.value) // they were decoded
			key, _ := find(keys, mistake.Key)
			return d.errorAt(key.at, "node %s: %w", e.key, mistake)
		}
	}
	return err
}
