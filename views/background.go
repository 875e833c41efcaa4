package views

import (
	"context"

	"qdesk/ui"
)

// await holds the keys while work runs in the background. What it returns runs on the screen's
// goroutine, unless the operator has cancelled.
func (c *console) await(note string, work func(context.Context) (then func())) {
	ctx, cancel := context.WithCancel(c.ctx)
	progress := &ui.Progress{Title: messagesTitle, Note: note, Cancel: cancel}
	c.shell.OpenProgress(progress)
	c.shell.Go(func() {
		then := work(ctx)
		c.shell.Post(c.ctx, func() {
			defer cancel()
			c.shell.Close(progress)
			if ctx.Err() == nil {
				then()
			}
		})
	})
}
