package admin

import (
	"context"
	"time"

	"qdesk/backend"
)

const channelsInterval = 5 * time.Second

// ListChannels returns every channel of one context, by name. A system without channels has none.
func (c *Core) ListChannels(ctx context.Context, caller Caller, name string) ([]backend.Channel, error) {
	return fetchOnce(ctx, c, caller, c.channelSource(name))
}

// WatchChannels follows the channels of every context that the caller may use.
func (c *Core) WatchChannels(ctx context.Context, caller Caller) *Watch[backend.Channel] {
	return watchContexts(ctx, c, caller, c.channelSource)
}

func (c *Core) channelSource(name string) Source[backend.Channel] {
	fetch := func(ctx context.Context, _ Poll) ([]backend.Channel, error) {
		conn, err := c.link(name).open(ctx)
		system, hasChannels := conn.(backend.ChannelAdmin)
		if !hasChannels {
			return nil, err
		}
		channels, err := system.ListChannels(ctx)
		for i := range channels {
			channels[i].Context = name
		}
		return channels, err
	}
	return Source[backend.Channel]{Key: "channels/" + name, Context: name, Interval: channelsInterval, Fetch: fetch}
}
