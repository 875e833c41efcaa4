package mqtest

import (
	"encoding/binary"
	"fmt"
	"strings"

	"qdesk/codec/mq"
)

// PCF commands and parameters.
const (
	commandEscape, commandManagerEvent, commandPerformanceEvent, commandChannelEvent = 38, 44, 45, 46

	paramEscapeType, paramEscapeText, escapeMQSC = 1017, 3014, 1

	paramApplType, paramTimeSinceReset, paramHighDepth, paramEnqueued, paramDequeued = 1, 35, 36, 37, 38
	paramErrorID, paramQualifier                                                     = 1013, 1020
	paramBaseObject, paramManager, paramQueue, paramApplName                         = 2002, 2015, 2016, 3024
	paramChannel, paramTransmissionQueue, paramConnection                            = 3501, 3505, 3506
)

const completionWarning, completionFailed = 1, 2

// serveCommands answers every committed request on the command queue, at once.
func (m *QueueManager) serveCommands() {
	q := m.objects["queue"][CommandQueue]
	if q == nil || q.attrs["get"] == "DISABLED" {
		return
	}
	for i := 0; i < len(q.messages); {
		if request := q.messages[i]; request.uncommitted {
			i++
		} else {
			q.take(request)
			m.reply(request.Descriptor, m.responses(request.Message))
		}
	}
}

func (m *QueueManager) responses(request Message) (all []mq.PCF) {
	pcf, err := mq.ParsePCF(request.Data, request.Descriptor.CCSID)
	escapeType, _ := pcf.Parameters.Int(paramEscapeType)
	if err != nil || request.Descriptor.Format != mq.FormatAdmin || pcf.Command != commandEscape ||
		escapeType != escapeMQSC {
		return []mq.PCF{{Command: pcf.Command, CompCode: completionFailed, Reason: commandUnknown}}
	}
	failed := false
	for _, item := range m.answer(request.Descriptor.UserIdentifier, pcf.Parameters.Text(paramEscapeText)) {
		failed = failed || item.Reason != 0
		all = append(all, mq.PCF{
			Command: commandEscape, Reason: item.Reason, CompCode: pick[int32](item.Reason != 0, completionFailed, 0),
			Parameters: mq.Parameters{
				mq.IntParameter(paramEscapeType, escapeMQSC), mq.StringParameter(paramEscapeText, strings.Join(item.Lines, "\n")),
			},
		})
	}
	if failed {
		all = append(all, mq.PCF{Command: commandEscape, CompCode: completionFailed, Reason: commandFailed})
	}
	return all
}

// reply ignores the reply queue's MAXDEPTH, as if its reader kept up.
func (m *QueueManager) reply(request mq.Descriptor, responses []mq.PCF) {
	q := m.objects["queue"][request.ReplyToQ]
	if q == nil {
		return
	}
	for i, response := range responses {
		response.Type, response.Version, response.MsgSeqNumber = mq.PCFResponse, 1, int32(i+1)
		response.Control = pick[int32](i == len(responses)-1, mq.PCFLast, 0)
		md := m.ownDescriptor(mq.FormatAdmin, q)
		md.MsgType, md.CorrelID = mq.TypeReply, request.MsgID
		q.insert(m.newMessage(md, response.Bytes(md.Encoding, md.CCSID)))
	}
}

func (m *QueueManager) ownDescriptor(format string, q *object) mq.Descriptor {
	md := withDefaults(mq.NewDescriptor(), q.attrs)
	md.Format, md.MsgID = format, m.newID()
	setContext(&md, defaultUser)
	return md
}

// emit writes an event if the queue manager's switch for it is on.
func (m *QueueManager) emit(enabledBy, queue string, command int32, reason mq.Reason, parameters ...mq.Parameter) {
	q := m.objects["queue"][queue]
	if q == nil || m.attrs[enabledBy] == "DISABLED" {
		return
	}
	event := mq.PCF{
		Type: mq.PCFEvent, Version: 1, Command: command, MsgSeqNumber: 1, Control: mq.PCFLast,
		CompCode: completionWarning, Reason: reason,
		Parameters: append(mq.Parameters{mq.StringParameter(paramManager, Name)}, parameters...),
	}
	md := m.ownDescriptor(mq.FormatEvent, q)
	q.insert(m.newMessage(md, event.Bytes(md.Encoding, md.CCSID)))
}

// performanceEvent turns the queue's own switch off, as MQ does, so that it fires once.
func (m *QueueManager) performanceEvent(q *object, enabledBy string, reason mq.Reason) {
	if q.attrs[enabledBy] != "ENABLED" || m.attrs["perfmev"] != "ENABLED" {
		return
	}
	q.attrs[enabledBy] = "DISABLED"
	depth := int32(len(q.messages))
	m.emit("perfmev", PerformanceEvents, commandPerformanceEvent, reason, mq.StringParameter(paramBaseObject, q.name),
		mq.IntParameter(paramTimeSinceReset, 0), mq.IntParameter(paramHighDepth, depth),
		mq.IntParameter(paramEnqueued, depth), mq.IntParameter(paramDequeued, 0))
}

func (m *QueueManager) unknownObjectEvent(queue string) {
	m.emit("localev", ManagerEvents, commandManagerEvent, unknownObject, mq.IntParameter(paramApplType, unixProgram),
		mq.StringParameter(paramApplName, application), mq.StringParameter(paramQueue, queue))
}

func (m *QueueManager) channelEvent(channel *object) {
	const retrying, disabled, closedByUser, hostNotAvailable = 9, 10, 0x10009528, 0x20009202
	emit := func(reason mq.Reason, more ...mq.Parameter) {
		m.emit("chlev", ChannelEvents, commandChannelEvent, reason,
			append(more, mq.StringParameter(paramChannel, channel.name),
				mq.StringParameter(paramTransmissionQueue, channel.attrs["xmitq"]),
				mq.StringParameter(paramConnection, channel.attrs["conname"]))...)
	}
	switch channel.status {
	case "RUNNING":
		emit(channelStarted)
	case "STOPPED":
		emit(channelStopped, mq.IntParameter(paramQualifier, disabled), mq.IntParameter(paramErrorID, closedByUser))
	case "RETRYING":
		emit(channelStopped, mq.IntParameter(paramQualifier, retrying), mq.IntParameter(paramErrorID, hostNotAvailable))
	}
}

// forTransmission puts an MQXQH, which ends in a version 1 MQMD, in front of the data.
func (h *handle) forTransmission(md mq.Descriptor, data []byte) (mq.Descriptor, []byte) {
	const versionOneLength = 324
	inner := md.Bytes()[:versionOneLength]
	binary.LittleEndian.PutUint32(inner[4:], 1)
	header := fmt.Appendf(nil, "XQH \x01\x00\x00\x00%-48s%-48s%s", h.remoteQueue, h.remoteManager, inner)
	md.Format, md.Encoding, md.CCSID = mq.FormatTransmit, mq.EncodingLittleEndian, mq.CCSIDUTF8
	md.CorrelID, md.MsgID = md.MsgID, h.c.m.newID()
	return md, append(header, data...)
}
