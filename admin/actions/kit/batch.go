package kit

import (
	"context"
	"iter"
	"time"
)

// Batches groups a source's items, up to size. A steady source, such as a file, goes in full batches. Of any other,
// what is ready goes at once, so that a slow pipe is not kept waiting. An error comes after the items before it, and
// ends the sequence.
func Batches[T any](ctx context.Context, source iter.Seq2[T, error], size int, steady bool) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		items := make(chan T, size)
		var sourceErr error
		go func() {
			defer close(items)
			for item, err := range source {
				sourceErr = err
				if err != nil {
					return
				}
				select {
				case items <- item:
				case <-ctx.Done():
					sourceErr = ctx.Err()
					return
				}
			}
		}()
		for {
			select {
			case <-ctx.Done():
				yield(nil, ctx.Err())
				return
			case first, open := <-items:
				if !open {
					if sourceErr != nil {
						yield(nil, sourceErr)
					}
					return
				}
				batch := []T{first}
				for len(batch) < size && (steady || len(items) > 0) {
					item, open := <-items
					if !open {
						break
					}
					batch = append(batch, item)
				}
				if !yield(batch, nil) {
					return
				}
			}
		}
	}
}

// WithHalfTheTime leaves a plan time to end after a look.
func WithHalfTheTime(ctx context.Context) (context.Context, func()) {
	looking, stop := context.WithCancel(ctx)
	deadline, has := ctx.Deadline()
	if !has {
		return looking, stop
	}
	timer := time.AfterFunc(time.Until(deadline)/2, stop)
	return looking, func() {
		timer.Stop()
		stop()
	}
}
