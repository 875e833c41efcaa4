package ibmmq

import (
	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi"
	"qdesk/backend/ibmmq/rest"
)

// Features are those of the transport that the settings choose.
func (s *Settings) Features() backend.Features {
	f := backend.Features{Descriptors: true, EveryTopic: "#", PurgeCost: backend.Cost{
		Danger: backend.Destroy, Warning: "IBM MQ refuses this while any program has the queue open; --drain works then.",
	}}
	if s.Events == mqi.EventsGet {
		f.ChangingKey = "events: get"
	}
	dropped := backend.GroupPart | backend.TracePart
	if s.MQI.Given() {
		// A tail costs nothing: the queue manager removes its subscription and queue with the connection.
		f.Drops = backend.Drops{Queue: dropped, Topic: dropped, Why: "IBM MQ has no place for them"}
		f.ClaimSize = mqi.ClaimSize
		f.WhyHoldsEnd = "MQ holds a message in a transaction, which no other process can finish, and gives it back when this one ends"
		return f
	}
	dropped |= backend.DescriptorPart // only a few of its fields can be written
	f.Drops = backend.Drops{Queue: dropped, Topic: dropped, Why: "IBM MQ's REST API has no place for them"}
	f.WhyTextOnly, f.TailCost = "IBM MQ's REST API takes only text", rest.TailCost()
	f.Loses = "the message id, put time, user and application, backout count, message type, report options, " +
		"group, character set and any JMS header; line ends in the body may change"
	f.Lossless, f.UnloadFrom = "the native build (make build-mq)", s.QueueManager
	return f
}

func (a *administration) Features() backend.Features { return a.features }
