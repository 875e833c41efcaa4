package views

import (
	"context"

	"qdesk/admin/feed"
	"qdesk/ui"
)

// hold keeps the keys behind a dialog of progress while work runs in the background.
// Then runs on the screen's goroutine.
func (c *console) hold(progress *ui.Progress, work func(context.Context), then func(cancelled bool)) {
	ctx, cancel := context.WithCancel(c.ctx)
	progress.Cancel = cancel
	c.shell.OpenProgress(progress)
	c.shell.Go(func() {
		work(ctx)
		c.shell.Post(c.ctx, func() {
			defer cancel()
			c.shell.Close(progress)
			then(ctx.Err() != nil)
		})
	})
}

// await is hold for work on messages in hand. What the work returns runs unless the operator has cancelled.
func (c *console) await(note string, work func(context.Context) (then func())) {
	var then func()
	c.hold(&ui.Progress{Title: messagesTitle, Note: note}, func(ctx context.Context) { then = work(ctx) },
		func(cancelled bool) {
			if !cancelled {
				then()
			}
		})
}

// onChange runs changed on the screen's goroutine whenever a watch has news, until ctx ends.
func onChange[T any](ctx context.Context, shell *ui.Shell, watch *feed.Watch[T], changed func()) {
	shell.Go(func() {
		for {
			select {
			case <-watch.Changed():
				shell.Post(ctx, changed)
			case <-ctx.Done():
				return
			}
		}
	})
}
