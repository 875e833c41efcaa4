package nats

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// noJournalErrors are those of reading a journal that nobody has made, or nobody serves.
var noJournalErrors = []error{jetstream.ErrStreamNotFound, nats.ErrNoResponders}

// appendJournal stores records in the log, the holds or the list of topics, and
// creates the stream first if need be. Unlike a queue or a ledger, a journal
// drops its oldest records at its limits, and does not wait for the disk.
func (c *Conn) appendJournal(ctx context.Context, config jetstream.StreamConfig, records ...*nats.Msg) error {
	if len(records) == 0 {
		return nil
	}
	// A new stream of a cluster is deaf for a moment, and only a single record is ever known to have gone unheard.
	if _, known := c.ensured.Load(config.Name); !known && len(records) > 1 {
		if err := c.appendJournal(ctx, config, records[0]); err != nil {
			return err
		}
		records = records[1:]
	}
	return c.inJournal(ctx, config, func() error {
		return retryUnheard(ctx, func() error {
			_, err := c.storeAll(ctx, config.Name, records)
			return err
		})
	})
}

// inJournal runs a request once the journal exists, and again if it turns out to have been deleted.
func (c *Conn) inJournal(ctx context.Context, config jetstream.StreamConfig, request func() error) (err error) {
	for range 2 {
		if err = c.ensureJournal(ctx, config); err == nil {
			err = request()
		}
		if err != nil {
			c.ensured.Delete(config.Name)
		}
		if !errors.Is(err, jetstream.ErrStreamNotFound) {
			break
		}
	}
	return err
}

func (c *Conn) ensureJournal(ctx context.Context, config jetstream.StreamConfig) error {
	if _, known := c.ensured.Load(config.Name); known {
		return nil
	}
	config.AllowDirect, config.PersistMode = true, jetstream.AsyncPersistMode
	err := shrinking(config.MaxBytes, func(size int64) error {
		config.MaxBytes = size
		return c.createStream(ctx, config)
	})
	// A stream that is there keeps its limits, whoever set them, and serves a login or an account that could not make it.
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		err = nil
	} else if errors.Is(err, nats.ErrPermissionViolation) || apiCode(err) != 0 && !mayPass(err) {
		if _, missing := c.findStream(ctx, config.Name); missing == nil {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	c.ensured.Store(config.Name, true)
	return nil
}
