package main

import (
	"bytes"

	"github.com/ibm-messaging/mq-golang/v5/ibmmq"

	"qdesk/codec/mq"
)

// toMQMD copies the ids, because the library writes into the slices that it is given.
func toMQMD(d *mq.Descriptor) *ibmmq.MQMD {
	md := ibmmq.NewMQMD()
	md.Version = ibmmq.MQMD_VERSION_2
	md.Report, md.MsgType, md.Expiry, md.Feedback = d.Report, d.MsgType, d.Expiry, d.Feedback
	md.Encoding, md.CodedCharSetId, md.Format = d.Encoding, d.CCSID, d.Format
	md.Priority, md.Persistence, md.BackoutCount = d.Priority, d.Persistence, d.BackoutCount
	md.MsgId, md.CorrelId, md.GroupId = bytes.Clone(d.MsgID[:]), bytes.Clone(d.CorrelID[:]), bytes.Clone(d.GroupID[:])
	md.ReplyToQ, md.ReplyToQMgr = d.ReplyToQ, d.ReplyToQMgr
	md.UserIdentifier = d.UserIdentifier
	md.AccountingToken = bytes.Clone(d.AccountingToken[:])
	md.ApplIdentityData = d.ApplIdentityData
	md.PutApplType, md.PutApplName, md.ApplOriginData = d.PutApplType, d.PutApplName, d.ApplOriginData
	// The library refuses a date or time of any other length.
	if len(d.PutDate) == int(ibmmq.MQ_PUT_DATE_LENGTH) && len(d.PutTime) == int(ibmmq.MQ_PUT_TIME_LENGTH) {
		md.PutDate, md.PutTime = d.PutDate, d.PutTime
	}
	md.MsgSeqNumber, md.Offset, md.MsgFlags, md.OriginalLength = d.MsgSeqNumber, d.Offset, d.MsgFlags, d.OriginalLength
	return md
}

func fromMQMD(md *ibmmq.MQMD) mq.Descriptor {
	d := mq.Descriptor{
		Report: md.Report, MsgType: md.MsgType, Expiry: md.Expiry, Feedback: md.Feedback,
		Encoding: md.Encoding, CCSID: md.CodedCharSetId, Format: md.Format,
		Priority: md.Priority, Persistence: md.Persistence, BackoutCount: md.BackoutCount,
		ReplyToQ: md.ReplyToQ, ReplyToQMgr: md.ReplyToQMgr,
		UserIdentifier: md.UserIdentifier, ApplIdentityData: md.ApplIdentityData,
		PutApplType: md.PutApplType, PutApplName: md.PutApplName, PutDate: md.PutDate, PutTime: md.PutTime,
		ApplOriginData: md.ApplOriginData,
		MsgSeqNumber:   md.MsgSeqNumber, Offset: md.Offset, MsgFlags: md.MsgFlags, OriginalLength: md.OriginalLength,
	}
	copy(d.MsgID[:], md.MsgId)
	copy(d.CorrelID[:], md.CorrelId)
	copy(d.GroupID[:], md.GroupId)
	copy(d.AccountingToken[:], md.AccountingToken)
	return d
}
