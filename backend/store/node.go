package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"qdesk/backend"
)

// ErrNoHost is inside the error of a call to a node that no live process hosts.
// The request reached nobody.
var ErrNoHost = errors.New("the node is stopped")

// NodeHost is the process that hosts a node.
type NodeHost struct {
	// ID is new for every claim. The directory gives it.
	ID      string `json:"id"`
	Machine string `json:"machine"`
	PID     int    `json:"pid"`
}

func (h NodeHost) String() string { return fmt.Sprintf("process %d on %s", h.PID, h.Machine) }

// NodeRecord is what is remembered of a node that has been hosted.
type NodeRecord struct {
	Name string `json:"name"`
	// Host holds the lease. It is nil after a release, and stays set when the host dies.
	Host *NodeHost `json:"host"`
	// Machine is where the node was last hosted, and so where its settings are.
	Machine string `json:"machine"`
	// Description is what the last host said of the node, for readers without its settings.
	Description json.RawMessage `json:"description"`
	// Since is when the lease was last claimed or released.
	Since time.Time `json:"since"`
	NodeEnding
}

// NodeEnding is why a node's last run ended. The next claim clears it.
type NodeEnding struct {
	LastError *backend.Error `json:"last_error"`
	// StoppedBy names the operator who stopped the node. A supervisor leaves such a node alone.
	StoppedBy string `json:"stopped_by"`
}

// NodeClaim asks for a node's lease.
type NodeClaim struct {
	Name        string
	Host        NodeHost
	Description json.RawMessage
	// Answer is called for each request to the node, concurrently, until the lease is released.
	Answer func(request []byte) (reply []byte)
}

// NodeLease is the right to host a node.
type NodeLease interface {
	// Lost is closed when another host has taken over, or the record is gone.
	// An engine outage alone does not lose a lease.
	Lost() <-chan struct{}
	// Release sends the answers still owed, and records the ending unless the lease is lost.
	Release(ctx context.Context, ending NodeEnding) error
}

// NodeDirectory gives each node one host at a time, and carries requests to it.
type NodeDirectory interface {
	// ClaimNode takes a node's lease, from a dead host if need be. While a live
	// host has it, the error is a *NodeTakenError.
	ClaimNode(ctx context.Context, claim NodeClaim) (NodeLease, error)
	// NodeRecords returns every record, in no order.
	NodeRecords(ctx context.Context) ([]NodeRecord, error)
	// NodeRecord is NotFound for a node that was never hosted.
	NodeRecord(ctx context.Context, name string) (NodeRecord, error)
	// CallNode sends one request, once. Its error wraps ErrNoHost when the host is
	// gone, and is Unknown when the request may have arrived but no answer came.
	CallNode(ctx context.Context, host NodeHost, request []byte) (reply []byte, err error)
	// EndNode records the ending of a node that has no live host; otherwise the
	// error is a *NodeTakenError.
	EndNode(ctx context.Context, name string, ending NodeEnding) error
}

// NodeTakenError says that a live host has the node.
type NodeTakenError struct {
	Name string
	Host NodeHost
}

func (e *NodeTakenError) Error() string {
	return fmt.Sprintf("node %s is already running, as %s", e.Name, e.Host)
}

// Leases lets one process at a time do what must be done once.
type Leases interface {
	// ClaimLease is like NodeDirectory.ClaimNode, but what it claims is never listed as a node.
	ClaimLease(ctx context.Context, name string) (NodeLease, error)
}
