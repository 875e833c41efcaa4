package nats

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"qdesk/backend"
)

// notSettings are the keys of a stream's or a consumer's configuration that name it, or a time or a
// place in its history.
var notSettings = []string{"name", "durable_name", "first_seq", "opt_start_seq", "opt_start_time", "pause_until"}

// Definitions has topics by their names alone, since they have no settings.
func (c *Conn) Definitions(
	ctx context.Context, kind backend.DefinedKind, wanted func(string) bool,
) ([]backend.Definition, error) {
	if kind == backend.QueueKind {
		return c.defineQueues(ctx, wanted)
	}
	if kind != backend.TopicKind {
		return nil, backend.Errorf(backend.Unsupported, "NATS has no lasting subscriptions")
	}
	topics, err := c.ListTopics(ctx)
	definitions := make([]backend.Definition, len(topics))
	for i, topic := range topics {
		definitions[i] = backend.Definition{Name: topic.Name, System: "nats"}
	}
	return definitions, err
}

func (c *Conn) defineQueues(ctx context.Context, wanted func(string) bool) ([]backend.Definition, error) {
	queues, err := c.ListQueues(ctx)
	// A queue that could not be read is still listed. Only a stream that could not be can hide some: its consumers.
	hidesOthers := func(q backend.Queue) bool { return q.Error != "" && q.ViewOnly != nil }
	if backend.KindOf(err) == backend.Partial && !slices.ContainsFunc(queues, hidesOthers) {
		err = nil
	}
	queues = slices.DeleteFunc(queues, func(q backend.Queue) bool { return !wanted(q.Name) || isEphemeral(q) })
	definitions := make([]backend.Definition, len(queues))
	var group errgroup.Group
	group.SetLimit(concurrentInquiries)
	for i, queue := range queues {
		group.Go(func() error {
			definitions[i] = c.defineQueue(ctx, queue)
			return nil
		})
	}
	_ = group.Wait() // the errors are on the rows
	return definitions, err
}

// configurationOf is that of another program's stream or consumer.
func configurationOf(queue backend.Queue) (configuration backend.Fields) {
	_ = configuration.UnmarshalJSON([]byte(queue.Details.Get("settings").String())) // other queues have none
	return configuration
}

func isEphemeral(queue backend.Queue) bool {
	return queue.Details.Get("consumer").Known() && !configurationOf(queue).Get("durable_name").Known()
}

func (c *Conn) defineQueue(ctx context.Context, queue backend.Queue) backend.Definition {
	definition := backend.Definition{Name: queue.Name, System: "nats"}
	switch {
	case queue.Error != "":
		definition.Err = errors.New(string(queue.Error))
	case queue.ViewOnly != nil:
		for _, field := range configurationOf(queue) {
			if !slices.Contains(notSettings, field.Name) {
				definition.Settings.Add(field.Name, portable(field))
			}
		}
	default:
		queue, definition.Err = c.InquireQueue(ctx, queue.Name) // the list does not tell the visibility
		visibility := cmp.Or(queue.HoldSeconds, backend.CountOf(defaultVisibility/time.Second))
		definition.Shared = backend.Fields{
			{Name: backend.MaxDepthSetting, Value: queue.MaxDepth.Value()},
			{Name: backend.MaxMessageSizeSetting, Value: queue.MaxMessageSize.Value()},
			{Name: backend.RetentionSetting, Value: queue.RetentionSeconds.Value()},
			{Name: backend.VisibilitySetting, Value: visibility.Value()},
		}
		replicas := backend.Field{Name: "replicas", Value: queue.Details.Get("replicas")}
		definition.Settings = append(slices.Clone(definition.Shared), replicas)
	}
	return definition
}

// portable leaves out what a server or a client library made up, and a cluster's name.
func portable(field backend.Field) backend.Value {
	text := field.Value.String()
	if field.Name == "deliver_subject" && strings.HasPrefix(text, inboxPrefix) {
		return backend.Text("{inbox}")
	}
	var parts map[string]backend.Value
	if field.Name != "metadata" && field.Name != "placement" || json.Unmarshal([]byte(text), &parts) != nil {
		return field.Value
	}
	maps.DeleteFunc(parts, func(key string, _ backend.Value) bool {
		return strings.HasPrefix(key, "_nats.") || field.Name == "placement" && key == "cluster"
	})
	if len(parts) == 0 {
		return backend.Value{}
	}
	encoded, _ := backend.MarshalJSON(parts) // values always encode
	return backend.Document(encoded)
}
