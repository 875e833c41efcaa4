package intake

import (
	"context"
	"strings"

	"qdesk/backend"
)

// The attributes by which a request finds its reply.
const (
	// ReplyToAttribute names a queue on the request's own context.
	ReplyToAttribute = "reply_to"
	// CorrelationAttribute is copied from a request to its reply.
	CorrelationAttribute = "correlation_id"
)

// IsFIFO reports whether a queue or topic needs a group and a deduplication id.
// It goes by the name, as a sender may have no right to inquire.
func IsFIFO(name string) bool { return strings.HasSuffix(name, ".fifo") }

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
	if contentDedup {
		options = backend.Options{"content-dedup": {"true"}}
	}
	_, err = admin.CreateQueue(ctx, queue, options)
	return err == nil, err
}
