package actions

import (
	"context"
	"fmt"

	"qdesk/admin"
	"qdesk/admin/actions/kit"
	"qdesk/admin/watch"
	"qdesk/backend"
)

const haveChannels = "have channels"

// ChannelLayout is the columns of a list of channels.
var ChannelLayout = admin.Layout[backend.Channel]{
	{Title: "CONTEXT", Place: 1, Shrink: 12, Cell: func(c backend.Channel) string { return c.Context }},
	{Title: "NAME", Place: 2, Pinned: true, SortBy: admin.ByName, Cell: func(c backend.Channel) string { return c.Name }},
	{Title: "TYPE", Place: 3, Priority: 1, Cell: func(c backend.Channel) string { return c.Type }},
	{Title: "STATUS", Place: 4, State: true, Cell: func(c backend.Channel) string { return admin.TextCell(c.Status) }},
	{Title: "INSTANCES", Place: 5, Priority: 4, Count: func(c *backend.Channel) backend.Count { return c.Instances }},
	{Title: "MESSAGES", Place: 6, Priority: 3, Count: func(c *backend.Channel) backend.Count { return c.Messages }},
	{
		Title: "CONNECTION", Place: 7, Priority: 2, Shrink: 16,
		Cell: func(c backend.Channel) string { return string(c.Connection) },
	},
}

// channelChange is a command that is sent to one channel.
type channelChange struct {
	verb, done, undo, warning string
	send                      func(backend.ChannelAdmin, context.Context, string) error
}

func channelActions() admin.Table {
	start := channelChange{
		verb: "start", done: "asked %s to start", undo: "channel stop", send: backend.ChannelAdmin.StartChannel,
	}
	stop := channelChange{
		verb: "stop", done: "asked %s to stop", undo: "channel start", send: backend.ChannelAdmin.StopChannel,
		warning: "It stays stopped until it is started. Its messages wait, and its clients are cut off: qdesk too, if it uses this channel.",
	}
	ping := channelChange{verb: "ping", done: "%s answered", send: backend.ChannelAdmin.PingChannel}
	return admin.Table{{
		Command: "channel list", Summary: "List channels with their status",
		Examples: []string{"channel list -c qm1"},
		Params:   []admin.Param{kit.AllContextsParam, kit.SystemParam},
		Plan:     planChannelList,
	},
		channelAction("inquire", "d", "Show everything about a channel", planChannelInquire),
		channelAction("start", "s", "Start a channel", start.plan),
		channelAction("stop", "S", "Stop a channel, after its current batch", stop.plan),
		channelAction("ping", "p", "Test an idle sender channel's way to its partner", ping.plan),
	}
}

func channelAction(verb, key, summary string, plan kit.Planner) *admin.Action {
	return &admin.Action{
		Command: "channel " + verb, Label: verb, Key: key, On: []admin.ObjectKind{admin.OnChannel}, Summary: summary,
		Examples: []string{"channel " + verb + " TO.QM2 -c qm1"},
		Params: []admin.Param{{
			Name: "channel", Role: admin.Names(admin.OnChannel), Positional: true, Required: true, Help: "the channel",
		}},
		Common: true, Plan: plan,
	}
}

func planChannelList(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	if !call.Args.Bool(kit.AllContextsParam.Name) {
		if _, err := admin.Capability[backend.ChannelAdmin](ctx, call, haveChannels); err != nil {
			return admin.Plan{}, err
		}
	}
	list := kit.HidingSystem(call, watch.On(call.Core).ListChannels, func(c backend.Channel) bool { return c.System })
	return kit.PlanListing(call, "channels", ChannelLayout.List, list), nil
}

func inquireChannel(ctx context.Context, call *admin.Call) (backend.ChannelAdmin, backend.Channel, error) {
	system, err := admin.Capability[backend.ChannelAdmin](ctx, call, haveChannels)
	if err != nil {
		return nil, backend.Channel{}, err
	}
	channel, err := system.InquireChannel(ctx, call.Args.Text("channel"))
	channel.Context = call.Context
	return system, channel, err
}

func planChannelInquire(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	_, channel, err := inquireChannel(ctx, call)
	return admin.Plan{
		Targets: call.Target(channel.Name, backend.Read), Effect: "inquire " + kit.Where(call, channel.Name),
		Run: func(context.Context) error { return call.Show(admin.Object(channel)) },
	}, err
}

func (c channelChange) plan(ctx context.Context, call *admin.Call) (admin.Plan, error) {
	system, channel, err := inquireChannel(ctx, call)
	return admin.Plan{
		Targets: call.Target(channel.Name, backend.Write), Undo: c.undo,
		Effect: fmt.Sprintf("%s the channel %s (status: %s)", c.verb, kit.Where(call, channel.Name),
			admin.TextCell(channel.Status)),
		Warnings: kit.Warnings(backend.Cost{Warning: c.warning}), Ask: c.warning != "",
		Run: func(ctx context.Context) error {
			if err := c.send(system, ctx, channel.Name); err != nil {
				return err
			}
			return call.Done(channel.Name, c.done, channel.Name)
		},
	}, err
}
