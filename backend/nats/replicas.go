package nats

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

// defaultReplicas is the fewest copies that outlast the loss of a server.
const defaultReplicas = 3

// JetStream's codes for a number of replicas that it cannot give.
const (
	codeNoPeers      jetstream.ErrorCode = 10005
	codeNotClustered jetstream.ErrorCode = 10074
	codeNoTier       jetstream.ErrorCode = 10120
)

// tooFewServers is the whole refusal of a cluster that would use every server it has.
// When one is down, full or excluded, that reason follows these words.
const tooFewServers = "no suitable peers for placement"

// replicate calls create with the context's number of replicas, or else with the most, up to
// three, that the cluster is built for. Only JetStream's answer tells that number: a leaf node
// hides the cluster, and a list of its servers needs the system account.
func (c *Conn) replicate(create func(replicas int) error) error {
	if c.replicas > 0 {
		return create(c.replicas)
	}
	for replicas := defaultReplicas; ; replicas-- {
		err := create(replicas)
		refusal, _ := errors.AsType[*jetstream.APIError](err)
		switch code := apiCode(err); {
		case err == nil:
			c.noteReplicas(replicas)
			return nil
		case replicas == 1:
			return err
		case code == codeNotClustered:
			return create(1)
		case code == codeNoTier, code == codeNoPeers && refusal.Description == tooFewServers:
		case code == codeNoPeers:
			return backend.Errorf(backend.Unreachable, "the cluster cannot place %d replicas: %w", replicas, err).
				WithHint("bring its servers back, or accept fewer copies with `replicas` in the context")
		default:
			return err
		}
	}
}

// createStream makes a stream with its replicas. The server leaves one that exists as it is.
func (c *Conn) createStream(ctx context.Context, config jetstream.StreamConfig) error {
	return c.replicate(func(replicas int) error {
		placed := config
		placed.Replicas = replicas
		if replicas > 1 {
			placed.PersistMode = jetstream.DefaultPersistMode // the server offers no other for a replicated stream
		}
		return withRequiredSize(placed.MaxBytes, defaultSize(config.Name), func(size int64) error {
			placed.MaxBytes = size
			stream, err := c.js.CreateStream(ctx, placed)
			if err == nil && stream.CachedInfo().TimeStamp.IsZero() {
				c.before210.Store(true)
			}
			return err
		})
	})
}

// noteReplicas learns from any stream that this cluster holds elections.
func (c *Conn) noteReplicas(replicas int) {
	if replicas > 1 {
		c.elects.Store(true)
	}
}
