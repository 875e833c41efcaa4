package views

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

// The bounds of what a console keeps. The newest look stays whatever its size.
const (
	mostLooks     = 8
	mostLookBytes = 256 << 20
	longestKept   = time.Hour
)

// keptLook is the messages of a queue where a look is a receive, kept so that coming back to them costs none.
type keptLook struct {
	queue rowKey
	list  *resultScreen
	bytes int
	// coversQueue says that no limit ended it, so that it can be sorted into the queue's causes.
	coversQueue bool
}

func (k keptLook) isSpent() bool {
	return k.list.Len() == 0 || time.Since(k.list.invocation.endedAt) > longestKept
}

// isReceivingLook reports whether the invocation received a queue's messages to show them.
func (inv *invocation) isReceivingLook() bool {
	queue := inv.queueListed()
	return inv.request.action.Look && queue.name != "" && inv.screen.kind == admin.OnMessage &&
		admin.Needs[backend.Browser]("")(inv.console.core, queue.context, nil) != nil
}

// keepLook takes an invocation that has ended with a screen. A look through a filter is not one at the queue.
func (c *console) keepLook(inv *invocation) {
	if !inv.isReceivingLook() {
		return
	}
	if filter, err := kit.NewFilter(inv.request.args); err != nil || !filter.ChoosesAll() {
		return
	}
	look := keptLook{queue: inv.queueListed(), list: inv.screen}
	param, _ := inv.request.action.ParamFor(admin.Limit)
	limit, err := strconv.Atoi(cmp.Or(inv.request.args.Text(param.Name), param.Default))
	look.coversQueue = err != nil || look.list.Len() < limit
	for _, row := range look.list.All() {
		look.bytes += row.message.Size()
	}
	c.looks = append(slices.DeleteFunc(c.looks, func(old keptLook) bool {
		return old.queue == look.queue || old.isSpent()
	}), look)
	bytes := 0
	for _, kept := range c.looks {
		bytes += kept.bytes
	}
	for len(c.looks) > mostLooks || bytes > mostLookBytes && len(c.looks) > 1 {
		bytes -= c.looks[0].bytes
		c.looks = slices.Delete(c.looks, 0, 1)
	}
}

func (c *console) keptLookAt(queue rowKey) (keptLook, bool) {
	c.looks = slices.DeleteFunc(c.looks, keptLook.isSpent)
	at := slices.IndexFunc(c.looks, func(look keptLook) bool { return look.queue == queue })
	if at < 0 {
		return keptLook{}, false
	}
	return c.looks[at], true
}

// keptList is nil if no look at the queue is kept.
func (c *console) keptList(queue rowKey) *resultScreen {
	look, _ := c.keptLookAt(queue)
	return look.list
}

// forgetLooks drops the looks at queues that a plan has changed.
func (c *console) forgetLooks(targets []admin.Target) {
	c.looks = slices.DeleteFunc(c.looks, func(look keptLook) bool {
		return slices.ContainsFunc(targets, func(target admin.Target) bool {
			return target.Danger > backend.Read && look.queue == rowKey{target.Context, target.Object}
		})
	})
}

// showKeptLook answers a key that would look at a queue, if it can. A command that is typed out always looks.
func (c *console) showKeptLook(d requestDraft) bool {
	look, isKept := c.keptLookAt(rowKey{c.contextOf(d), d.name(admin.OnQueue)})
	if !isKept || !d.action.Takes(admin.FromDump) || d.spelledOut || d.action.Triages && !look.coversQueue {
		return false
	}
	inv := look.list.invocation
	inv.request = d // so that looking again shows what this key did
	if d.action.Triages {
		look.list.showTriage()
	} else {
		c.shell.Push(look.list)
	}
	news := "This is the look of " + ui.Age(time.Since(inv.endedAt)) + " ago"
	if now := c.scopeWatch.queue(look.queue.context, look.queue.name); look.coversQueue &&
		now.Depth.N > int64(look.list.Len()) {
		news += ", and the queue was last counted at " + ui.Grouped(now.Depth.N)
	}
	c.shell.Say(themes.Accent, news+"; ctrl+r looks again")
	return true
}
