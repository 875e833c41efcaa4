package aws

import (
	"cmp"
	"context"
	"strconv"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"qdesk/backend"
)

const maxBatch = 10

// entryBackOff is the wait before failed entries are tried again.
var entryBackOff = backend.BackOff{First: 50 * time.Millisecond, Most: 2 * time.Second}

// batchReply is SQS's word on each entry. A call succeeds even when all its entries fail.
type batchReply struct {
	succeeded []*string
	failed    []types.BatchResultErrorEntry
}

// batchCall sends the entries at the given places of the caller's list, each under its entryID.
type batchCall func(ctx context.Context, places []int) (batchReply, error)

func entryID(place int) *string { return new(strconv.Itoa(place)) }

// runBatch sets errs[place] for each entry, to nil only when SQS names it as
// done. Entries that failed by no fault of ours are tried again. It returns the
// error of a call that failed as a whole, which its entries get too.
func (c *conn) runBatch(
	ctx context.Context, what string, call batchCall, places []int, errs []error, retries int,
) error {
	for tries := 1; ; tries++ {
		reply, err := call(ctx, places)
		if err != nil {
			for _, place := range places {
				errs[place] = err
			}
			return err
		}
		var again []int
		for _, place := range places {
			var transient bool
			if transient, errs[place] = c.entryOutcome(what, reply, *entryID(place)); transient {
				again = append(again, place)
			}
		}
		if len(again) == 0 || tries > retries || backend.Pause(ctx, entryBackOff.After(tries)) != nil {
			return nil //nolint:nilerr // Each entry keeps its own error.
		}
		places = again
	}
}

func (c *conn) entryOutcome(what string, reply batchReply, id string) (transient bool, err error) {
	for _, entry := range reply.failed {
		if sdk.ToString(entry.Id) != id {
			continue
		}
		code := documentedCode(sdk.ToString(entry.Code))
		failure := backend.Errorf(backend.Failed, "%s: %s", what, cmp.Or(sdk.ToString(entry.Message), code)).
			WithVendorCode(code)
		if !c.explain(failure) && entry.SenderFault {
			failure.Kind = backend.Invalid
		}
		return !entry.SenderFault, failure
	}
	for _, done := range reply.succeeded {
		if sdk.ToString(done) == id {
			return false, nil
		}
	}
	return false, backend.Errorf(backend.Unknown, "%s: the reply does not mention this message", what).
		WithHint(unknownHint)
}
