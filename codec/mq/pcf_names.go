package mq

var commandNames = map[int64]string{
	1:   "change queue manager",
	2:   "inquire queue manager",
	8:   "change queue",
	9:   "clear queue",
	10:  "copy queue",
	11:  "create queue",
	12:  "delete queue",
	13:  "inquire queue",
	17:  "reset queue stats",
	18:  "inquire queue names",
	21:  "change channel",
	23:  "create channel",
	24:  "delete channel",
	25:  "inquire channel",
	26:  "ping channel",
	27:  "reset channel",
	28:  "start channel",
	29:  "stop channel",
	38:  "escape",
	39:  "resolve channel",
	40:  "ping queue manager",
	41:  "inquire queue status",
	42:  "inquire channel status",
	43:  "config event",
	44:  "queue manager event",
	45:  "performance event",
	46:  "channel event",
	78:  "refresh security",
	85:  "inquire connection",
	86:  "stop connection",
	90:  "set authority record",
	91:  "logger event",
	99:  "command event",
	161: "inquire queue manager status",
	164: "statistics MQI",
	165: "statistics queue",
	166: "statistics channel",
	167: "accounting MQI",
	168: "accounting queue",
	170: "change topic",
	172: "create topic",
	173: "delete topic",
	174: "inquire topic",
	176: "inquire subscription",
	177: "create subscription",
	178: "change subscription",
	179: "delete subscription",
	182: "inquire subscription status",
	183: "inquire topic status",
	203: "set chlauth record",
}

// The parameters that are read by id.
const (
	idApplicationType = 1
	idInhibitGet      = 9
	idInhibitPut      = 10
	idQueueType       = 20
	idHighDepth       = 36
	idEnqueued        = 37
	idDequeued        = 38
	idOrigin          = 1011
	idErrorID         = 1013
	idReasonQualifier = 1020
	idCommand         = 1021
	idBaseObject      = 2002
	idQueueManager    = 2015
	idQueue           = 2016
	idTopic           = 2092
	idTopicString     = 2094
	idApplication     = 3024
	idUser            = 3025
	idEventUser       = 3045
	idSubscription    = 3152
	idChannel         = 3501
	idConnection      = 3506
	idCommandContext  = 8001
	idCommandData     = 8002
)

// parameterNames become the keys of log entries, so a name never changes.
var parameterNames = map[int32]string{
	idApplicationType: "application_type",
	2:                 "ccsid",
	3:                 "depth",
	5:                 "default_persistence",
	6:                 "default_priority",
	7:                 "definition_type",
	idInhibitGet:      "inhibit_get",
	idInhibitPut:      "inhibit_put",
	12:                "usage",
	13:                "max_message_length",
	15:                "max_depth",
	17:                "readers",
	18:                "writers",
	idQueueType:       "queue_type",
	22:                "backout_threshold",
	31:                "command_level",
	32:                "platform",
	35:                "seconds_since_reset",
	idHighDepth:       "high_depth",
	idEnqueued:        "enqueued",
	idDequeued:        "dequeued",
	705:               "browses",
	722:               "gets",
	725:               "gets_failed",
	732:               "object_count",
	734:               "put1s",
	735:               "puts",
	739:               "greatest_depth",
	740:               "least_depth",
	747:               "get_bytes",
	748:               "put_bytes",
	754:               "puts_failed",
	758:               "expired",
	1002:              "queue_attributes",
	1010:              "event_application_type",
	idOrigin:          "origin",
	idErrorID:         "error_id",
	1016:              "object_type",
	idReasonQualifier: "reason_qualifier",
	idCommand:         "command",
	1022:              "open_options",
	1024:              "process_id",
	1070:              "error_number_1",
	1071:              "error_number_2",
	1511:              "channel_type",
	1527:              "channel_status",
	idBaseObject:      "base_object",
	2004:              "creation_date",
	2005:              "creation_time",
	2006:              "dead_letter_queue",
	2013:              "description",
	idQueueManager:    "queue_manager",
	idQueue:           "queue",
	2017:              "remote_queue_manager",
	2018:              "remote_queue",
	2019:              "backout_queue",
	idTopic:           "topic",
	idTopicString:     "topic_string",
	2707:              "end_date",
	2708:              "end_time",
	2711:              "start_date",
	2712:              "start_time",
	3014:              "escape_text",
	3023:              "object_queue_manager",
	idApplication:     "application",
	idUser:            "user",
	3026:              "error_text_1",
	3027:              "error_text_2",
	3028:              "error_text_3",
	idEventUser:       "event_user",
	3047:              "event_queue_manager",
	3049:              "event_application_identity",
	3050:              "event_application",
	3051:              "event_application_origin",
	idSubscription:    "subscription",
	idChannel:         "channel",
	3505:              "transmission_queue",
	idConnection:      "connection",
	3545:              "tls_peer",
	7001:              "event_accounting_token",
	idCommandContext:  "command_context",
	idCommandData:     "command_data",
	8010:              "queue_accounting",
	8011:              "queue_statistics",
}

// valueNames are the words for the values of some integer parameters.
var valueNames = map[int32]map[int64]string{
	idCommand: commandNames,
	idApplicationType: {
		1: "CICS", 2: "z/OS", 3: "IMS", 6: "Unix", 7: "queue manager", 8: "IBM i", 11: "Windows", 28: "Java",
	},
	idInhibitGet: {0: "allowed", 1: "inhibited"},
	idInhibitPut: {0: "allowed", 1: "inhibited"},
	idQueueType:  {1: "local", 2: "model", 3: "alias", 6: "remote", 7: "cluster"},
	idOrigin: {
		0: "other", 1: "console", 2: "initialization", 3: "message", 4: "MQSET", 5: "internal", 6: "MQSUB",
		7: "control message", 8: "REST",
	},
	idReasonQualifier: {
		1: "connect", 2: "open", 3: "close", 4: "command", 5: "stopping", 6: "quiescing",
		7: "ok", 8: "error", 9: "retrying", 10: "disabled", 17: "subscribe", 29: "password",
	},
}

var operatorNames = map[int32]string{
	1: "<", 2: "=", 3: "<=", 4: ">", 5: "!=", 6: ">=", 10: "contains", 13: "excludes", 18: "like", 21: "not like",
}
