package ibmmq

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

// ListChannels includes the channels that have a status but no definition, as a cluster's senders do.
func (a *administration) ListChannels(ctx context.Context) ([]backend.Channel, error) {
	return a.channels(ctx, "*")
}

// InquireChannel implements [backend.ChannelAdmin].
func (a *administration) InquireChannel(ctx context.Context, name string) (backend.Channel, error) {
	if err := mqsc.CheckName("channel", name); err != nil {
		return backend.Channel{}, err
	}
	channels, err := a.channels(ctx, name)
	if len(channels) == 0 {
		return backend.Channel{}, cmp.Or[error](err, mqsc.ReasonError(mq.ReasonUnknownObjectName, "channel "+name))
	}
	return channels[0], nil
}

func (a *administration) channels(ctx context.Context, pattern string) ([]backend.Channel, error) {
	definitions, err := a.list(ctx, "read the channels", display("channel", pattern))
	if gaveNothing(err) {
		return nil, err
	}
	statuses, statusErr := a.list(ctx, "read the status of the channels", display("chstatus", pattern))
	instances := groupBy(statuses, "channel")
	var channels []backend.Channel
	for name, rows := range groupBy(definitions, "channel") {
		// A client's definition may share its name with the server's, which is the one that runs here.
		server := max(slices.IndexFunc(rows, func(row backend.Fields) bool { return text(row, "chltype") != "CLNTCONN" }), 0)
		channels = append(channels, channelOf(rows[server], instances[name], statusErr == nil))
		delete(instances, name)
	}
	for _, rows := range instances {
		channels = append(channels, channelOf(nil, rows, true))
	}
	slices.SortFunc(channels, func(a, b backend.Channel) int { return cmp.Compare(a.Name, b.Name) })
	return channels, partial(err, statusErr)
}

// channelOf takes a channel without instances for inactive only if all status could be read.
func channelOf(definition backend.Fields, instances []backend.Fields, statusKnown bool) backend.Channel {
	var shown backend.Fields
	var channel backend.Channel
	for _, instance := range instances {
		if shown == nil || text(shown, "status") == "RUNNING" && text(instance, "status") != "RUNNING" {
			shown = instance
		}
		if messages := count(instance, "msgs"); messages.Known {
			channel.Messages = backend.CountOf(channel.Messages.N + messages.N)
		}
		channel.InDoubt = channel.InDoubt || text(instance, "indoubt") == "YES"
	}
	all := merge(nil, shown, definition)
	channel.Name, channel.Type = text(all, "channel"), strings.ToLower(text(all, "chltype"))
	channel.Connection = cmp.Or(optional(shown, "conname"), optional(definition, "conname"))
	channel.TransmissionQueue = optional(all, "xmitq")
	channel.System = isSystemName(channel.Name) && shown == nil
	channel.Details = merge([]string{"channel", "chltype", "status"}, all)
	if statusKnown || shown != nil {
		channel.Instances = backend.CountOf(len(instances))
		channel.Status = backend.OptionalText(cmp.Or(strings.ToLower(text(shown, "status")), backend.ChannelInactive))
	}
	return channel
}

// StartChannel implements [backend.ChannelAdmin].
func (a *administration) StartChannel(ctx context.Context, name string) error {
	return a.onChannel(ctx, "start", name)
}

// StopChannel implements [backend.ChannelAdmin].
func (a *administration) StopChannel(ctx context.Context, name string) error {
	return a.onChannel(ctx, "stop", name)
}

// PingChannel implements [backend.ChannelAdmin].
func (a *administration) PingChannel(ctx context.Context, name string) error {
	return a.onChannel(ctx, "ping", name)
}

func (a *administration) onChannel(ctx context.Context, verb, name string) error {
	if err := mqsc.CheckName("channel", name); err != nil {
		return err
	}
	_, err := a.run(ctx, verb+" the channel "+name, mqsc.Command{Verb: verb, Qualifier: "channel", Name: name})
	return err
}
