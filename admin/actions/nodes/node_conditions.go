package nodes

import (
	"errors"

	"qdesk/admin"
	"qdesk/backend"
	"qdesk/nodes/node"
)

// nodeCondition returns why an action does not apply to a node, or "". The state is empty when it is not known.
type nodeCondition func(node.Status) string

// requires makes the condition that a node passes a test.
func requires(passes func(node.Status) bool, otherwise string) nodeCondition {
	return func(status node.Status) string {
		if passes(status) {
			return ""
		}
		return otherwise
	}
}

var (
	running = requires(func(s node.Status) bool { return s.State != node.Stopped && s.State != node.Failed },
		"the node is stopped")
	isOutput   = requires(func(s node.Status) bool { return s.Kind == node.Output }, "this is not an output node")
	hasSubject = requires(func(s node.Status) bool { return s.Kind == node.Input || s.Kind == node.Output },
		"this is not an input or output node")
	isCertified = requires(func(s node.Status) bool { return s.Delivery == node.Certified }, "this node is not certified")
	isMember    = requires(func(s node.Status) bool { return s.Delivery == node.DistributedQueue },
		"this node is not in a distributed queue")
)

func isNot(state node.State) nodeCondition {
	return requires(func(s node.Status) bool { return s.State != state }, "the node is "+string(state))
}

// nodeIs makes an Action.Available. A node that is not known yet is given the benefit of the doubt.
func nodeIs(conditions ...nodeCondition) func(*admin.Core, string, admin.Args) error {
	return func(core *admin.Core, _ string, args admin.Args) error {
		status, known := core.KnownNode(args.Text("node"))
		for _, condition := range conditions {
			if reason := condition(status); known && reason != "" {
				return errors.New(reason)
			}
		}
		return nil
	}
}

// checkNode is the refusal of a node that does not meet the conditions, or nil.
func checkNode(status node.Status, conditions ...nodeCondition) error {
	for _, condition := range conditions {
		if reason := condition(status); reason != "" {
			return backend.Errorf(backend.Invalid, "%s: %s", status.Name, reason)
		}
	}
	return nil
}
