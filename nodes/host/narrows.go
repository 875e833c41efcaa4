package host

import (
	"fmt"
	"sync/atomic"

	"qdesk/backend"
)

// narrows is a step of a message's path that may have no place for some of its parts. It is safe for concurrent use.
type narrows struct {
	node *Node
	// place follows "messages" in a sentence, as in "for queue orders on prod".
	place string
	drops backend.Parts
	why   string
	said  atomic.Uint32
}

// pass says which parts the message loses here, unless that has been said of them all.
func (n *narrows) pass(message backend.Message) {
	lost := message.Parts() & n.drops
	if backend.Parts(n.said.Or(uint32(lost)))&lost != lost {
		n.node.announceDropped(fmt.Sprintf("messages %s go without their %s: %s", n.place, lost, n.why))
	}
}

// sent says what a send did to the message besides storing it, and returns its error.
func (n *narrows) sent(message backend.Message, outcome backend.Sent) error {
	if outcome.Err == nil {
		n.pass(message)
	}
	if outcome.Repeated {
		n.node.announce(backend.ClassWarn, "DESTINATION.TWICE",
			fmt.Sprintf("a message %s was sent again after a lost reply", n.place), nil)
	}
	return outcome.Err
}

func (n *Node) announceDropped(summary string) {
	n.announce(backend.ClassWarn, "ATTRIBUTES.DROPPED", summary, nil)
}
