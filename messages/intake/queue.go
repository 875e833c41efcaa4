package intake

import (
	"context"

	"qdesk/backend"
)

// The attributes by which a request finds its reply.
const (
	// ReplyToAttribute names a queue on the request's own context.
	ReplyToAttribute = "reply_to"
	// CorrelationAttribute is copied from a request to its reply.
	CorrelationAttribute = "correlation_id"
)

// CreateMissing creates a queue unless it exists, in which case its settings are left alone.
func CreateMissing(ctx context.Context, conn backend.Conn, queue string, contentDedup bool) (created bool, err error) {
	inquirer, err := backend.As[backend.QueueInquirer](conn, "inquire queues")
	if err != nil {
		return false, err
	}
	_, err = inquirer.InquireQueue(ctx, queue)
	if backend.KindOf(err) == backend.Denied {
		return false, nil // the right to use a queue does not imply the right to inquire
	}
	if backend.KindOf(err) != backend.NotFound {
		return false, err
	}
	admin, err := backend.As[backend.QueueAdmin](conn, "create queues")
	if err != nil {
		return false, err
	}
	var options backend.Options
	if option := backend.FeaturesOf(conn).DedupOption; contentDedup && option != "" {
		options = backend.Options{option: {"true"}}
	}
	_, err = admin.CreateQueue(ctx, queue, options)
	return err == nil, err
}
