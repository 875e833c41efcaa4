package config

import "qdesk/nodes/node"

// checkNodeNames checks the keys under `nodes`, which the nodes' own settings cannot see.
func (d *decoder) checkNodeNames(top []entry) error {
	section, _ := find(top, "nodes")
	nodes, err := d.entries("nodes", section.value)
	for _, e := range nodes {
		if err := node.ValidateName(e.key); err != nil {
			return d.errorAt(e.at, "%w", err)
		}
	}
	return err
}
