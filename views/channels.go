package views

import (
	"context"

	"qdesk/admin"
	"qdesk/admin/feed"
	"qdesk/backend"
	"qdesk/themes"
	"qdesk/ui"
)

func (c commands) showChannels([]string) {
	if _, shown := c.shell.Top().(*watched[backend.Channel, backend.Channel]); !shown {
		c.shell.Push(newChannels(c.console))
	}
}

func newChannels(c *console) *watched[backend.Channel, backend.Channel] {
	type channel = backend.Channel
	return newWatched(c, listing[channel, channel]{
		title: "Channels", kind: admin.OnChannel, rows: asRows[channel],
		watch: func(ctx context.Context) *feed.Watch[channel] { return c.monitor.WatchChannels(ctx, c.scoped()) },
		columns: []ui.Column[channel]{
			{Title: "CONTEXT", Shrink: 12, Text: func(ch *channel) string { return ch.Context }},
			{Title: "NAME", Pinned: true, Text: func(ch *channel) string { return ch.Name }},
			{Title: "TYPE", Priority: 1, Text: func(ch *channel) string { return ch.Type }},
			{Title: "STATUS", Text: func(ch *channel) string { return admin.TextCell(ch.Status) }, Tone: channelTone},
			countColumn("INSTANCES", 4, func(ch *channel) backend.Count { return ch.Instances }, ui.Grouped),
			countColumn("MESSAGES", 3, func(ch *channel) backend.Count { return ch.Messages }, ui.Grouped),
			{Title: "CONNECTION", Priority: 2, Shrink: 16, Text: func(ch *channel) string { return string(ch.Connection) }},
		},
		note:   channelNote,
		system: func(ch channel) bool { return ch.System },
		key:    func(ch *channel) (string, string) { return ch.Context, ch.Name },
		object: func(ch *channel) object { return named(admin.OnChannel, ch.Context, ch.Name) },
		empty:  func() ui.Document { return c.advice("No channels. Only IBM MQ contexts have them.") },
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
