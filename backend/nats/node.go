package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
	"qdesk/backend/store"
)

const (
	nodeBucket        = "qdesk_nodes"
	nodeRecordVersion = 1
)

// A bucket is read as the stream that it is, because a plain get may be answered by a replica that lags.
func bucketStream(bucket string) string { return "KV_" + bucket }

func keySubject(bucket, key string) string { return "$KV." + bucket + "." + key }

// storedNode is a record with the revision that a change to it must expect.
type storedNode struct {
	Version int `json:"version"`
	store.NodeRecord

	revision uint64
}

// NodeRecords returns every record, and creates nothing.
func (c *Conn) NodeRecords(ctx context.Context) ([]store.NodeRecord, error) {
	msgs, err := c.readRecords(ctx, bucketStream(nodeBucket), keySubject(nodeBucket, ">"), 0)
	if err != nil {
		return nil, directoryError(err)
	}
	latest := map[string]store.NodeRecord{}
	for _, msg := range msgs {
		name := strings.TrimPrefix(msg.Subject, keySubject(nodeBucket, ""))
		stored, err := decodeNode(name, msg.Data, msg.sequence)
		if err != nil {
			return nil, err
		}
		if stored.Version > 0 {
			latest[name] = stored.NodeRecord
		}
	}
	return slices.Collect(maps.Values(latest)), nil
}

// NodeRecord returns one record.
func (c *Conn) NodeRecord(ctx context.Context, name string) (store.NodeRecord, error) {
	stored, err := c.loadNode(ctx, nodeBucket, name)
	if err != nil {
		return store.NodeRecord{}, err
	}
	if stored.Version == 0 {
		return store.NodeRecord{}, backend.Errorf(backend.NotFound, "node %s has never run", name)
	}
	return stored.NodeRecord, nil
}

// EndNode records the ending of a node that has no live host.
func (c *Conn) EndNode(ctx context.Context, name string, ending store.NodeEnding) error {
	_, err := c.changeIdleNode(ctx, nodeBucket, name, func(record *store.NodeRecord) {
		record.Host, record.NodeEnding = nil, ending
	})
	return err
}

// changeIdleNode rewrites the record of a node that has no live host. Of several racing callers, one wins each round.
func (c *Conn) changeIdleNode(
	ctx context.Context, bucketName, name string, change func(*store.NodeRecord),
) (jetstream.KeyValue, error) {
	var bucket jetstream.KeyValue
	// A bucket that a rival is creating has no leader yet.
	err := c.acrossFailover(ctx, func(ctx context.Context) (err error) {
		if bucket, err = c.js.KeyValue(ctx, bucketName); !errors.Is(err, jetstream.ErrBucketNotFound) {
			return err
		}
		return c.replicate(func(replicas int) error {
			return withRequiredSize(0, recordsSize, func(size int64) (err error) {
				bucket, err = c.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{
					Bucket: bucketName, Replicas: replicas, MaxBytes: size,
				})
				return err
			})
		})
	})
	if err != nil {
		return nil, directoryError(err)
	}
	for {
		stored, err := c.loadNode(ctx, bucket.Bucket(), name)
		if err != nil {
			return nil, err
		}
		if stored.Host != nil {
			if err := c.awaitHostGone(ctx, name, *stored.Host); err != nil {
				return nil, err
			}
		}
		change(&stored.NodeRecord)
		if err := c.saveNode(ctx, bucket, stored); !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return bucket, err
		}
	}
}

// loadNode returns a record of version 0 for a node that has none.
func (c *Conn) loadNode(ctx context.Context, bucket, name string) (storedNode, error) {
	msg, err := c.leaderMessage(ctx, bucketStream(bucket), streamRequest{LastOn: keySubject(bucket, name)})
	if err != nil && !isAny(err, notFoundErrors) {
		return storedNode{}, directoryError(err)
	}
	if msg.Subject != keySubject(bucket, name) {
		return decodeNode(name, nil, 0)
	}
	return decodeNode(name, msg.Data, msg.sequence)
}

// decodeNode takes an empty value, which a deleted key has, for no record.
func decodeNode(name string, value []byte, revision uint64) (storedNode, error) {
	stored := storedNode{NodeRecord: store.NodeRecord{Name: name}, revision: revision}
	if len(value) == 0 {
		return stored, nil
	}
	if err := json.Unmarshal(value, &stored); err != nil {
		return stored, backend.Errorf(backend.Failed, "read the record of node %s: %w", name, err)
	}
	if stored.Version > nodeRecordVersion {
		return stored, backend.Errorf(backend.Failed, "the record of node %s was written by a newer qdesk", name).
			WithHint("upgrade qdesk on this machine")
	}
	return stored, nil
}

// saveNode fails with jetstream.ErrKeyRevisionMismatch if the record changed since it was loaded.
func (c *Conn) saveNode(ctx context.Context, bucket jetstream.KeyValue, stored storedNode) error {
	stored.Version, stored.Since = nodeRecordVersion, time.Now().UTC()
	value, err := json.Marshal(stored)
	if err != nil {
		return fmt.Errorf("write the record of node %s: %w", stored.Name, err)
	}
	update := func(ctx context.Context) (uint64, error) {
		return bucket.Update(ctx, stored.Name, value, stored.revision)
	}
	subject := keySubject(bucket.Bucket(), stored.Name)
	if c.space.api != jetstream.DefaultAPIPrefix {
		subject = c.space.api + subject
	}
	if _, err := guarded(ctx, c, subject, update); err != nil {
		return directoryError(err)
	}
	return nil
}

func directoryError(err error) error {
	if backend.KindOf(err) == backend.Denied {
		return translate(err, "reach the engine's list of nodes")
	}
	return backend.Errorf(backend.Unreachable, "reach the engine's list of nodes: %w", err)
}
