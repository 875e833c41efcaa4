package mqi

import (
	"cmp"
	"context"
	"strings"
	"time"

	"qdesk/backend"
	"qdesk/backend/ibmmq/mqi/verbs"
	"qdesk/backend/ibmmq/mqsc"
	"qdesk/codec/mq"
)

const (
	commandQueue = "SYSTEM.ADMIN.COMMAND.QUEUE"
	replyModel   = "SYSTEM.DEFAULT.MODEL.QUEUE"
	replyName    = "AMQ.QDESK.*"

	// PCF's Escape command carries MQSC text, and so do its replies.
	escapeCommand = 38
	escapeType    = 1017
	escapeText    = 3014
	escapeMQSC    = 1

	// replyPatience is the longest wait for each part of a reply.
	replyPatience = 30 * time.Second
)

// Run implements [mqsc.Commander].
func (c *Client) Run(ctx context.Context, command mqsc.Command) (mqsc.Reply, error) {
	text, err := command.Text()
	if err != nil {
		return mqsc.Reply{}, err
	}
	return c.RunText(ctx, text)
}

// RunText implements [mqsc.Commander]. Only a DISPLAY is sent again after an outage.
func (c *Client) RunText(ctx context.Context, text string) (reply mqsc.Reply, failure error) {
	const what = "run a command"
	var line commandLine
	isDisplay := mqsc.IsDisplayText(text)
	err := c.briefly(ctx, what, func(s *session) (err error) {
		if line, err = s.openCommandLine(ctx); err != nil || !isDisplay {
			return err
		}
		request, err := line.ask(ctx, text)
		if err == nil {
			reply, err = line.hear(ctx, request)
		}
		return err
	}, func(*session) {
		if isDisplay {
			return
		}
		request, err := line.ask(ctx, text)
		if err != nil {
			failure = explainChange(err, what)
		} else if reply, err = line.hear(ctx, request); err != nil {
			failure = unknownOutcome(explain(err, what))
		}
	})
	return reply, cmp.Or(err, failure)
}

// commandLine is the command server's queue, and a temporary one for its replies.
type commandLine struct {
	*session
	requests, replies verbs.Object
}

func (s *session) openCommandLine(ctx context.Context) (line commandLine, err error) {
	line.session = s
	opening := commandQueue
	if line.requests, err = s.openQueue(ctx, commandQueue, verbs.OpenOutput); err == nil {
		opening = replyModel
		line.replies, err = s.open(ctx, verbs.ObjectDescriptor{Queue: replyModel, DynamicName: replyName},
			verbs.OpenInputExclusive)
	}
	if err == nil || isBroken(err) {
		return line, err
	}
	failure := backend.Describe(explain(err, "open "+opening+" to run a command"))
	if failure.Kind == backend.NotFound {
		failure.Kind = backend.Failed // it is not the command's object that is missing
	}
	return line, failure
}

// ask sends a command that expires when we stop waiting, so that a command server started later does not run it.
func (l commandLine) ask(ctx context.Context, text string) (mq.ID, error) {
	patience := replyPatience
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline))
	}
	descriptor := mq.NewDescriptor()
	descriptor.MsgType, descriptor.Format, descriptor.Persistence = mq.TypeRequest, mq.FormatAdmin, mq.NotPersistent
	descriptor.ReplyToQ, descriptor.Expiry = l.replies.Name(), max(1, int32(patience/(time.Second/10)))
	request := mq.PCF{
		Type: mq.PCFCommand, Version: 1, Command: escapeCommand, MsgSeqNumber: 1, Control: mq.PCFLast,
		Parameters: mq.Parameters{mq.IntParameter(escapeType, escapeMQSC), mq.StringParameter(escapeText, text)},
	}
	message := stored{descriptor, request.Bytes(descriptor.Encoding, descriptor.CCSID)}
	return l.put(ctx, l.requests, message, verbs.PutOptions{Flags: verbs.PutNoSyncpoint | verbs.PutNewMsgID})
}

// hear reads the replies to a request, one for each object, up to the last.
func (l commandLine) hear(ctx context.Context, request mq.ID) (mqsc.Reply, error) {
	match := mq.NewDescriptor()
	match.CorrelID = request
	var responses []mq.PCF
	for len(responses) == 0 || responses[len(responses)-1].Control != mq.PCFLast {
		options := verbs.GetOptions{Flags: verbs.GetNoSyncpoint, Match: verbs.MatchCorrelID}
		message, err := l.await(ctx, l.replies, match, options, time.Now().Add(replyPatience))
		if isNoMessage(err) {
			return mqsc.Reply{}, backend.Errorf(backend.Failed,
				"the command server fell silent for %s, after %d replies", replyPatience, len(responses)).
				WithHint("see that it runs (dspmqcsv, strmqcsv), and that MAXDEPTH of %s has room for a reply for each object",
					replyModel)
		} else if err != nil {
			return mqsc.Reply{}, err
		}
		response, err := mq.ParsePCF(message.data, message.descriptor.CCSID)
		if err != nil {
			return mqsc.Reply{}, backend.Errorf(backend.Failed, "read the command server's reply: %w", err)
		}
		responses = append(responses, response)
	}
	return replyOf(responses), nil
}

// replyOf prefers the reason in a response's header to the one read from its text.
func replyOf(responses []mq.PCF) (reply mqsc.Reply) {
	wrapperFailed := false
	for _, response := range responses {
		var part mqsc.Reply
		text := strings.TrimSpace(response.Parameters.Text(escapeText))
		if text != "" {
			lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
			part = mqsc.ParseText(lines)
			reply.Text = append(reply.Text, lines...)
		}
		switch {
		case response.Reason == mq.ReasonCommandFailed:
			wrapperFailed = true
		case response.Reason != mq.ReasonNone && len(part.Failures) > 0:
			part.Failures[0].Reason = response.Reason
		case response.Reason != mq.ReasonNone:
			part.Failures = []mqsc.Failure{{Reason: response.Reason, Message: text}}
		}
		reply.Rows, reply.Failures = append(reply.Rows, part.Rows...), append(reply.Failures, part.Failures...)
	}
	if wrapperFailed && len(reply.Failures) == 0 {
		reply.Failures = []mqsc.Failure{{Reason: mq.ReasonCommandFailed, Message: strings.Join(reply.Text, " ")}}
	}
	return reply
}
