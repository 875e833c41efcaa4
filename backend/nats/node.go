package nats

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"qdesk/backend"
)

var _ backend.NodeDirectory = (*Conn)(nil)

const (
	nodeBucket        = "qdesk_nodes"
	nodeRecordVersion = 1
)

// storedNode is a record with the revision that a change to it must expect.
type storedNode struct {
	Version int `json:"version"`
	backend.NodeRecord

	revision uint64
}

// NodeRecords returns every record, and creates nothing.
func (c *Conn) NodeRecords(ctx context.Context) ([]backend.NodeRecord, error) {
	bucket, err := c.js.KeyValue(ctx, nodeBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, directoryError(err)
	}
	watcher, err := bucket.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return nil, directoryError(err)
	}
	defer watcher.Stop() //nolint:errcheck // the server drops an abandoned watcher by itself
	var records []backend.NodeRecord
	for {
		select {
		case <-ctx.Done():
			return nil, directoryError(ctx.Err())
		case entry, open := <-watcher.Updates():
			if !open {
				return nil, directoryError(errors.New("the listing was cut short"))
			}
			if entry == nil {
				return records, nil
			}
			stored, err := decodeNode(entry)
			if err != nil {
				return nil, err
			}
			records = append(records, stored.NodeRecord)
		}
	}
}

// NodeRecord returns one record.
func (c *Conn) NodeRecord(ctx context.Context, name string) (backend.NodeRecord, error) {
	var stored storedNode
	bucket, err := c.js.KeyValue(ctx, nodeBucket)
	switch {
	case err == nil:
		if stored, err = loadNode(ctx, bucket, name); err != nil {
			return backend.NodeRecord{}, err
		}
	case !errors.Is(err, jetstream.ErrBucketNotFound):
		return backend.NodeRecord{}, directoryError(err)
	}
	if stored.revision == 0 {
		return backend.NodeRecord{}, backend.Errorf(backend.NotFound, "node %s has never run", name)
	}
	return stored.NodeRecord, nil
}

// EndNode records the ending of a node that has no live host.
func (c *Conn) EndNode(ctx context.Context, name string, ending backend.NodeEnding) error {
	_, err := c.changeIdleNode(ctx, nodeBucket, name, func(record *backend.NodeRecord) {
		record.Host, record.NodeEnding = nil, ending
	})
	return err
}

// changeIdleNode rewrites the record of a node that has no live host. Of several racing callers, one wins each round.
func (c *Conn) changeIdleNode(ctx context.Context, bucketName, name string, change func(*backend.NodeRecord)) (jetstream.KeyValue, error) {
	bucket, err := c.js.KeyValue(ctx, bucketName)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = c.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: bucketName, Replicas: c.replicas})
	}
	if err != nil {
		return nil, directoryError(err)
	}
	for {
		stored, err := loadNode(ctx, bucket, name)
		if err != nil {
			return nil, err
		}
		if stored.Host != nil {
			if err := c.awaitHostGone(ctx, name, *stored.Host); err != nil {
				return nil, err
			}
		}
		change(&stored.NodeRecord)
		if err := saveNode(ctx, bucket, stored); !errors.Is(err, jetstream.ErrKeyExists) {
			return bucket, err
		}
	}
}

// loadNode returns a record of revision 0 for a node that has none.
func loadNode(ctx context.Context, bucket jetstream.KeyValue, name string) (storedNode, error) {
	entry, err := bucket.Get(ctx, name)
	if errors.Is(err, jetstream.ErrKeyNotFound) || errors.Is(err, jetstream.ErrInvalidKey) {
		return storedNode{NodeRecord: backend.NodeRecord{Name: name}}, nil
	}
	if err != nil {
		return storedNode{}, directoryError(err)
	}
	return decodeNode(entry)
}

func decodeNode(entry jetstream.KeyValueEntry) (storedNode, error) {
	stored := storedNode{revision: entry.Revision()}
	if err := json.Unmarshal(entry.Value(), &stored); err != nil {
		return stored, backend.Errorf(backend.Failed, "read the record of node %s: %w", entry.Key(), err)
	}
	if stored.Version > nodeRecordVersion {
		return stored, backend.Errorf(backend.Failed, "the record of node %s was written by a newer qdesk", entry.Key()).
			WithHint("upgrade qdesk on this machine")
	}
	return stored, nil
}

// saveNode fails with jetstream.ErrKeyExists if the record changed since it was loaded.
func saveNode(ctx context.Context, bucket jetstream.KeyValue, stored storedNode) error {
	stored.Version, stored.Since = nodeRecordVersion, time.Now().UTC()
	value, err := json.Marshal(stored)
	if err != nil {
		return fmt.Errorf("write the record of node %s: %w", stored.Name, err)
	}
	if _, err := bucket.Update(ctx, stored.Name, value, stored.revision); err != nil {
		return directoryError(err)
	}
	return nil
}

func directoryError(err error) error {
	return backend.Errorf(backend.Unreachable, "reach the engine's list of nodes: %w", err)
}
