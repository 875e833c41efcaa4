package views

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/actions"
	"qdesk/admin/feed"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func (c commands) showChannels() {
	if _, shown := c.shell.Top().(*liveTable[backend.Channel, backend.Channel]); !shown {
		c.shell.Push(newChannels(c.console))
	}
}

func newChannels(c *console) *liveTable[backend.Channel, backend.Channel] {
	type channel = backend.Channel
	return newLiveTable(c, liveSpec[channel, channel]{
		title: "Channels", kind: admin.OnChannel, rows: asRows[channel],
		watch:   func(ctx context.Context) *feed.Watch[channel] { return c.monitor.WatchChannels(ctx, c.scoped()) },
		columns: columnsOf(actions.ChannelLayout, channelTone),
		note:    channelNote,
		system:  func(ch channel) bool { return ch.System },
		key:     func(ch *channel) rowKey { return rowKey{ch.Context, ch.Name} },
		empty:   func() ui.Document { return c.advice("No channels. Only IBM MQ contexts have them.") },
	})
}

func channelTone(channel *backend.Channel) themes.Tone {
	switch channel.Status {
	case backend.ChannelRunning:
		return themes.Good
	case backend.ChannelInactive, "":
		return themes.Muted
	case backend.ChannelRetrying:
		return themes.Bad
	}
	return themes.Warn
}

func channelNote(channel *backend.Channel) (string, themes.Tone) {
	switch {
	case channel.InDoubt:
		return "in doubt", themes.Bad
	case channel.TransmissionQueue != "":
		return "from " + string(channel.TransmissionQueue), themes.Muted
	}
	return "", themes.Plain
}
