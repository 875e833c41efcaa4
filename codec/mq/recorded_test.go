package mq

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"qdesk/backend/backendtest"
)

func recorded(t *testing.T, name string, size int) []byte {
	t.Helper()
	data := must(hex.AppendDecode(nil, bytes.Join(bytes.Fields(backendtest.SharedData(t, "ibm-mq/wire/"+name+".hex")), nil)))
	equal(t, len(data), size)
	return data
}

func TestRecordedDeadLetter(t *testing.T) {
	data := recorded(t, "dlh_put_inhibited", 198)
	m := must(Unwrap(described(FormatDead, 546, 819), data))
	want := DeadLetter{2051, "QL.A", "QMW", Content{FormatString, 546, 819}, 6, "amqrmppa", "20130114", "11242677"}
	equal(t, m.Headers, []Header{want})
	equal(t, must(m.Text()), "I send a message from QMC.")
	equal(t, want.Bytes(546, 819)[:128], data[:128])
}

func TestRecordedBigEndianRFH2(t *testing.T) {
	single := recorded(t, "single_rfh2", 333)
	m := must(Unwrap(described(FormatRFH2, 273, 1208), single))
	equal(t, m.Content, Content{FormatString, 273, 1208})
	equal(t, len(m.Body), 49)
	equal(t, m.domain(), "xmlnsc")
	header := m.Headers[0].(RFH2)
	var folders []string
	for _, folder := range header.Folders {
		folders = append(folders, fmt.Sprint(FolderName(folder), " ", (len(folder)+3)&^3))
	}
	equal(t, folders, []string{"psc 152", "testFolder 56", "mcd 28"})
	equal(t, header.Bytes(273, 1208), single[:284])

	multiple := recorded(t, "multiple_rfh2", 585)
	outer, rest, err := ParseRFH2(multiple, 1208)
	equal(t, err, nil)
	equal(t, len(outer.Folders), 2)
	equal(t, rest, single)
	m.Headers = []Header{outer, header}
	equal(t, must(Unwrap(described(FormatRFH2, 273, 1208), multiple)), m)
}

func TestRecordedCommandEvents(t *testing.T) {
	for name, c := range map[string]struct {
		size   int
		filter Parameter
	}{
		"pcf_with_cfif": {284, Parameter{Type: ParamIntFilter, ID: 3, Operator: 4, Ints: []int64{0}}},
		"pcf_with_cfsf": {296, Parameter{Type: ParamStringFilter, ID: 2013, Operator: 18, Strings: []string{"test*"}}},
	} {
		p := must(ParsePCF(recorded(t, name, c.size), 819))
		equal(t, []int32{p.Type, p.Command, int32(p.Reason)}, []int32{7, 99, 2412})
		context, data := p.Parameters[0].Group, p.Parameters[1].Group
		equal(t, []int{len(p.Parameters), len(context), len(data)}, []int{2, 4, 4})
		command, _ := context.Int(1021)
		equal(t, fmt.Sprintln(context.Text(3045), context.Text(3047), command, data.Text(2016)), "mqm MQTEST 13 *\n")
		filter, _ := data.Find(c.filter.ID)
		equal(t, filter, c.filter)
		equal(t, DescribeEvent(p).Summary, `mqm ran "inquire queue" on queue *`)
	}
}

func TestRecordedStatistics(t *testing.T) {
	p := must(ParsePCF(recorded(t, "statistics_q", 8960), 819))
	equal(t, fmt.Sprintln(p.Type, p.Command, len(p.Parameters), p.Parameters.Text(2015)), "21 165 23 mq_mgr1\n")
}

// The events were recorded as JSON. The PCF made of their values is our reading of IBM's documentation.
func eventParameters(t *testing.T, values map[string]any) (all Parameters) {
	t.Helper()
	ids := map[string]int32{
		"queueMgrName": 2015, "baseObjectName": 2002, "timeSinceReset": 35, "highQueueDepth": 36, "msgEnqCount": 37, "msgDeqCount": 38,
		"applType": 1, "applName": 3024, "queueName": 2016, "channelName": 3501, "xmitQueueName": 3505, "connectionName": 3506,
		"reasonQualifier": 1020, "errorId": 1013, "auxErrorDataInt1": 1070, "auxErrorDataInt2": 1071, "auxErrorDataStr1": 3026,
		"auxErrorDataStr2": 3027, "auxErrorDataStr3": 3028, "commandContext": 8001, "commandData": 8002, "eventUserId": 3045,
		"eventOrigin": 1011, "eventQueueMgr": 3047, "command": 1021, "queueType": 20, "inhibitPut": 10,
	}
	numbers := map[string]int32{
		"Unix": 6, "Channel Stopped Disabled": 10, "0x10009528": 0x10009528, "Console": 1, "Change Queue": 8, "Local": 1, "Put Inhibited": 1,
	}
	for key, value := range values {
		if parameterNames[ids[key]] == "" {
			t.Errorf("%s has no name", key)
		}
		switch value := value.(type) {
		case map[string]any:
			all = append(all, Parameter{Type: ParamGroup, ID: ids[key], Group: eventParameters(t, value)})
		case float64:
			all = append(all, IntParameter(ids[key], int32(value)))
		case string:
			if n, isNumber := numbers[value]; isNumber {
				all = append(all, IntParameter(ids[key], n))
			} else {
				all = append(all, StringParameter(ids[key], value))
			}
		}
	}
	return all
}

func TestRecordedEvents(t *testing.T) {
	for file, want := range map[string]Event{
		"2053-queue-full":          {"Q_FULL", Error, "queue EVT.HI is full (depth up to 5, 1 put, 0 taken)", []Field{leaf("queue_manager", "NHARAPP")}},
		"2085-unknown-object-name": {"UNKNOWN_OBJECT_NAME", Warn, "queue A.MISSING.QUEUE does not exist (application amqsput)", []Field{leaf("application_type", "Unix")}},
		"2224-queue-depth-high":    {"Q_DEPTH_HIGH", Warn, "queue EVT.HI is filling up (depth up to 4, 4 put, 0 taken)", []Field{leaf("high_depth", "4")}},
		"2283-channel-stopped": {
			"CHANNEL_STOPPED", Error, "channel NHARAPP.SVCQM stopped (disabled, AMQ9528, connection 10.60.0.50(1414))", []Field{leaf("transmission_queue", "SVCQM")},
		},
		"2412-command-mqsc": {
			"COMMAND_MQSC", Info, `mqm ran "change queue" on queue APP.REPLY`, []Field{leaf("origin", "console"), leaf("inhibit_put", "inhibited")},
		},
	} {
		var record struct {
			EventType, EventReason struct{ Value int32 }
			EventData              map[string]any
		}
		equal(t, json.Unmarshal(backendtest.SharedData(t, "ibm-mq/events/"+file+".json"), &record), nil)
		p := PCF{Type: PCFEvent, Command: record.EventType.Value, Reason: Reason(record.EventReason.Value), Parameters: eventParameters(t, record.EventData)}
		got := DescribeEvent(must(ParsePCF(p.Bytes(546, 819), 819)))
		for _, field := range want.Fields {
			if !slices.ContainsFunc(got.Fields, func(f Field) bool { return f.Name == field.Name && f.Value == field.Value }) {
				t.Errorf("%s lacks %v", file, field)
			}
		}
		got.Fields = want.Fields
		equal(t, got, want)
	}
}
