package backend

import "context"

// The states of a channel that callers tell apart. A system may give others, in lower case.
const (
	ChannelRunning  = "running"
	ChannelInactive = "inactive"
	ChannelRetrying = "retrying"
	ChannelStopped  = "stopped"
)

// Channel is a link between a queue manager and a partner or its clients, with all its instances.
type Channel struct {
	Name string `json:"name"`
	// Context is filled in by the core.
	Context string `json:"context"`
	Type    string `json:"type"`
	// Status is that of an instance which is not running, if there is one. It is empty when unknown.
	Status            OptionalText `json:"status"`
	Instances         Count        `json:"instances"`
	Messages          Count        `json:"messages"`
	Connection        OptionalText `json:"connection"`
	TransmissionQueue OptionalText `json:"transmission_queue"`
	// InDoubt is set while the two ends disagree on whether a batch arrived.
	InDoubt bool `json:"in_doubt"`
	// System marks the system's own idle channels, which lists hide until they are asked for.
	System  bool   `json:"system"`
	Details Fields `json:"details"`
}

// ChannelAdmin is a system with channels.
type ChannelAdmin interface {
	// ListChannels may return rows together with a Partial error.
	ListChannels(ctx context.Context) ([]Channel, error)
	InquireChannel(ctx context.Context, name string) (Channel, error)
	// StartChannel and StopChannel return once the request is accepted. A stop lets the current batch finish.
	StartChannel(ctx context.Context, name string) error
	StopChannel(ctx context.Context, name string) error
	PingChannel(ctx context.Context, name string) error
}
