package mq

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// Severity is how much an event matters, in the activity log's words.
type Severity string

// The severities.
const (
	Info  Severity = "INFO"
	Warn  Severity = "WARN"
	Error Severity = "ERROR"
)

// Event is an event message in words.
type Event struct {
	// Name is the reason's name without its prefix, such as Q_FULL.
	Name     string
	Severity Severity
	Summary  string
	// Fields are the reason and every parameter, with groups flattened.
	Fields []Field
}

// The reason qualifiers of a channel that stopped.
const stoppedNormally, stoppedRetrying = 7, 9

// eventWords say what happened to an event's object.
var eventWords = map[Reason]struct {
	severity Severity
	happened string
}{
	ReasonQueueFull:                {Error, "is full"},
	ReasonQueueDepthHigh:           {Warn, "is filling up"},
	ReasonQueueDepthLow:            {Info, "has drained"},
	ReasonQueueServiceIntervalHigh: {Warn, "is not being read in time"},
	ReasonQueueServiceIntervalOk:   {Info, "is being read in time again"},
	ReasonUnknownObjectName:        {Warn, "does not exist"},
	ReasonUnknownAliasBaseQueue:    {Warn, "is an alias of a queue that does not exist"},
	ReasonNotAuthorized:            {Warn, "refused access"},
	ReasonGetInhibited:             {Warn, "refused a get, as gets are inhibited"},
	ReasonPutInhibited:             {Warn, "refused a put, as puts are inhibited"},
	ReasonQueueManagerActive:       {Info, "started"},
	ReasonQueueManagerNotActive:    {Warn, "is stopping"},
	ReasonChannelStarted:           {Info, "started"},
	ReasonChannelStopped:           {Error, "stopped"},
	ReasonChannelStoppedByUser:     {Warn, "was stopped by an operator"},
	ReasonChannelActivated:         {Info, "became active"},
	ReasonChannelNotActivated:      {Warn, "could not become active"},
	ReasonChannelConvError:         {Error, "could not convert a message"},
	ReasonChannelSSLError:          {Error, "failed to set up TLS"},
	ReasonChannelBlocked:           {Warn, "blocked a connection"},
	ReasonChannelBlockedWarning:    {Warn, "would have blocked a connection"},
	ReasonConfigCreateObject:       {Info, "was created"},
	ReasonConfigChangeObject:       {Info, "was changed"},
	ReasonConfigDeleteObject:       {Info, "was deleted"},
	ReasonConfigRefreshObject:      {Info, "had its definition reported"},
	ReasonLoggerStatus:             {Info, "moved to a new log extent"},
}

// DescribeEvent puts an event message into words. One that it does not know is a warning that names its reason.
func DescribeEvent(p PCF) Event {
	all := p.Parameters.flat(nil)
	number := strconv.Itoa(int(p.Reason))
	_, name, _ := strings.Cut(p.Reason.Name(), "_")
	event := Event{
		Name: cmp.Or(name, "REASON_"+number), Fields: append([]Field{{Name: "reason", Value: number}}, all.fields()...),
	}
	if p.Reason == ReasonCommandMQSC || p.Reason == ReasonCommandPCF {
		event.Severity, event.Summary = Info, commandSummary(p.Parameters)
		return event
	}
	words, known := eventWords[p.Reason]
	if !known {
		words.severity, words.happened = Warn, "reported "+p.Reason.String()
	}
	event.Severity = words.severity
	event.Summary = cmp.Or(all.object(p.Reason), "the queue manager") + " " + words.happened + all.circumstances()
	if p.Reason == ReasonChannelStopped {
		switch qualifier, _ := all.Int(idReasonQualifier); qualifier {
		case stoppedNormally:
			event.Severity = Info
		case stoppedRetrying:
			event.Severity = Warn
		}
	}
	return event
}

func commandSummary(ps Parameters) string {
	context, _ := ps.Find(idCommandContext)
	data, _ := ps.Find(idCommandData)
	command, _ := context.Group.Find(idCommand)
	summary := fmt.Sprintf("%s ran %q", cmp.Or(context.Group.Text(idEventUser), "someone"), command.display())
	if object := data.Group.object(ReasonNone); object != "" {
		summary += " on " + object
	}
	return summary
}

func (ps Parameters) flat(all Parameters) Parameters {
	for _, p := range ps {
		if p.Type == ParamGroup {
			all = p.Group.flat(all)
		} else {
			all = append(all, p)
		}
	}
	return all
}

// object names what an event is about.
func (ps Parameters) object(reason Reason) string {
	if channel := ps.Text(idChannel); channel != "" && strings.HasPrefix(reason.Name(), "MQRC_CHANNEL_") {
		return "channel " + channel
	}
	for _, kind := range []struct {
		id   int32
		noun string
	}{
		{idQueue, "queue"}, {idSubscription, "subscription"}, {idTopic, "topic"}, {idTopicString, "topic"},
		{idBaseObject, "queue"},
	} {
		if name := ps.Text(kind.id); name != "" {
			return kind.noun + " " + name
		}
	}
	// Beside an application, a channel is only the way that it came in.
	if channel := ps.Text(idChannel); channel != "" && ps.Text(idApplication) == "" {
		return "channel " + channel
	}
	if name := ps.Text(idQueueManager); name != "" {
		return "queue manager " + name
	}
	return ""
}

// circumstances are the facts worth a place in the sentence, in brackets.
func (ps Parameters) circumstances() string {
	var facts []string
	for _, fact := range []struct {
		id     int32
		format string
	}{
		{idReasonQualifier, "%s"}, {idErrorID, "%s"}, {idHighDepth, "depth up to %s"}, {idEnqueued, "%s put"},
		{idDequeued, "%s taken"},
		{idApplication, "application %s"}, {idUser, "user %s"}, {idEventUser, "by %s"}, {idConnection, "connection %s"},
	} {
		if p, _ := ps.Find(fact.id); p.display() != "" {
			facts = append(facts, fmt.Sprintf(fact.format, p.display()))
		}
	}
	if len(facts) == 0 {
		return ""
	}
	return " (" + strings.Join(facts, ", ") + ")"
}
