package mq

import (
	"strconv"
	"strings"
)

// Reason is an MQ reason code, such as 2085.
type Reason int32

// Name is IBM's name for the code, such as MQRC_Q_FULL, or empty for one we do not know.
func (r Reason) Name() string { return reasons[r].name }

// Hint says what the code means or where to look. It is empty when the name says it all.
func (r Reason) Hint() string { return reasons[r].hint }

// String gives the number and, when known, the name: "2053 MQRC_Q_FULL".
func (r Reason) String() string { return strings.TrimSpace(strconv.Itoa(int(r)) + " " + r.Name()) }

// Reason and feedback codes. A dead-letter header may hold either.
const (
	ReasonNone                      Reason = 0
	FeedbackQuit                    Reason = 256
	FeedbackExpiration              Reason = 258
	FeedbackCOA                     Reason = 259
	FeedbackCOD                     Reason = 260
	FeedbackApplCannotBeStarted     Reason = 265
	FeedbackTMError                 Reason = 266
	FeedbackApplTypeError           Reason = 267
	FeedbackStoppedByMsgExit        Reason = 268
	FeedbackXmitQueueMsgError       Reason = 271
	FeedbackPAN                     Reason = 275
	FeedbackNAN                     Reason = 276
	FeedbackNotDelivered            Reason = 284
	ReasonAliasBaseQueueTypeError   Reason = 2001
	ReasonBackedOut                 Reason = 2003
	ReasonBufferLengthError         Reason = 2005
	ReasonConnectionBroken          Reason = 2009
	ReasonDataLengthError           Reason = 2010
	ReasonDynamicQueueNameError     Reason = 2011
	ReasonEnvironmentError          Reason = 2012
	ReasonExpiryError               Reason = 2013
	ReasonGetInhibited              Reason = 2016
	ReasonHandleNotAvailable        Reason = 2017
	ReasonHconnError                Reason = 2018
	ReasonHobjError                 Reason = 2019
	ReasonSyncpointLimitReached     Reason = 2024
	ReasonMaxConnsLimitReached      Reason = 2025
	ReasonMDError                   Reason = 2026
	ReasonMissingReplyToQueue       Reason = 2027
	ReasonMsgTooBigForQueue         Reason = 2030
	ReasonMsgTooBigForQueueManager  Reason = 2031
	ReasonNoMsgAvailable            Reason = 2033
	ReasonNoMsgUnderCursor          Reason = 2034
	ReasonNotAuthorized             Reason = 2035
	ReasonNotOpenForBrowse          Reason = 2036
	ReasonNotOpenForInput           Reason = 2037
	ReasonNotOpenForInquire         Reason = 2038
	ReasonNotOpenForOutput          Reason = 2039
	ReasonObjectChanged             Reason = 2041
	ReasonObjectInUse               Reason = 2042
	ReasonObjectTypeError           Reason = 2043
	ReasonOptionNotValidForType     Reason = 2045
	ReasonOptionsError              Reason = 2046
	ReasonPersistenceError          Reason = 2047
	ReasonPersistentNotAllowed      Reason = 2048
	ReasonPriorityError             Reason = 2050
	ReasonPutInhibited              Reason = 2051
	ReasonQueueDeleted              Reason = 2052
	ReasonQueueFull                 Reason = 2053
	ReasonQueueNotEmpty             Reason = 2055
	ReasonQueueSpaceNotAvailable    Reason = 2056
	ReasonQueueTypeError            Reason = 2057
	ReasonQueueManagerNameError     Reason = 2058
	ReasonQueueManagerNotAvailable  Reason = 2059
	ReasonSecurityError             Reason = 2063
	ReasonStorageNotAvailable       Reason = 2071
	ReasonSyncpointNotAvailable     Reason = 2072
	ReasonTruncatedMsgAccepted      Reason = 2079
	ReasonTruncatedMsgFailed        Reason = 2080
	ReasonUnknownAliasBaseQueue     Reason = 2082
	ReasonUnknownObjectName         Reason = 2085
	ReasonUnknownObjectQueueManager Reason = 2086
	ReasonUnknownRemoteQueueManager Reason = 2087
	ReasonXmitQueueTypeError        Reason = 2091
	ReasonXmitQueueUsageError       Reason = 2092
	ReasonContextHandleError        Reason = 2097
	ReasonContextNotAvailable       Reason = 2098
	ReasonObjectDamaged             Reason = 2101
	ReasonResourceProblem           Reason = 2102
	ReasonFormatError               Reason = 2110
	ReasonSourceCCSIDError          Reason = 2111
	ReasonNotConverted              Reason = 2119
	ReasonDLHError                  Reason = 2141
	ReasonHeaderError               Reason = 2142
	ReasonQueueManagerQuiescing     Reason = 2161
	ReasonQueueManagerStopping      Reason = 2162
	ReasonClusterResolutionError    Reason = 2189
	ReasonUnexpectedError           Reason = 2195
	ReasonUnknownXmitQueue          Reason = 2196
	ReasonUnknownDefXmitQueue       Reason = 2197
	ReasonConnectionQuiescing       Reason = 2202
	ReasonConnectionStopping        Reason = 2203
	ReasonMsgTooBigForChannel       Reason = 2218
	ReasonCallInProgress            Reason = 2219
	ReasonQueueManagerActive        Reason = 2222
	ReasonQueueManagerNotActive     Reason = 2223
	ReasonQueueDepthHigh            Reason = 2224
	ReasonQueueDepthLow             Reason = 2225
	ReasonQueueServiceIntervalHigh  Reason = 2226
	ReasonQueueServiceIntervalOk    Reason = 2227
	ReasonConnectionError           Reason = 2273
	ReasonChannelStoppedByUser      Reason = 2279
	ReasonChannelStarted            Reason = 2282
	ReasonChannelStopped            Reason = 2283
	ReasonChannelConvError          Reason = 2284
	ReasonChannelActivated          Reason = 2295
	ReasonChannelNotActivated       Reason = 2296
	ReasonRFHError                  Reason = 2334
	ReasonBackoutThresholdReached   Reason = 2362
	ReasonConfigCreateObject        Reason = 2367
	ReasonConfigChangeObject        Reason = 2368
	ReasonConfigDeleteObject        Reason = 2369
	ReasonConfigRefreshObject       Reason = 2370
	ReasonChannelSSLError           Reason = 2371
	ReasonKeyRepositoryError        Reason = 2381
	ReasonSSLInitializationError    Reason = 2393
	ReasonJSSEError                 Reason = 2397
	ReasonLoggerStatus              Reason = 2411
	ReasonCommandMQSC               Reason = 2412
	ReasonCommandPCF                Reason = 2413
	ReasonTopicStringError          Reason = 2425
	ReasonNoSubscription            Reason = 2428
	ReasonSubscriptionInUse         Reason = 2429
	ReasonSubAlreadyExists          Reason = 2432
	ReasonChannelNotAvailable       Reason = 2537
	ReasonHostNotAvailable          Reason = 2538
	ReasonChannelConfigError        Reason = 2539
	ReasonUnknownChannelName        Reason = 2540
	ReasonStandbyQueueManager       Reason = 2543
	ReasonReconnectFailed           Reason = 2548
	ReasonCallInterrupted           Reason = 2549
	ReasonChannelBlocked            Reason = 2577
	ReasonChannelBlockedWarning     Reason = 2578
	ReasonCommandFailed             Reason = 3008
	ReasonChlStatusNotFound         Reason = 3065
	ReasonNoneFound                 Reason = 3200
	ReasonTopicStringNotFound       Reason = 3308
	ReasonObjectAlreadyExists       Reason = 4001
	ReasonObjectWrongType           Reason = 4002
	ReasonObjectOpen                Reason = 4004
	ReasonAttrValueError            Reason = 4005
	ReasonChannelInUse              Reason = 4031
	ReasonChannelNotFound           Reason = 4032
	ReasonChannelNotActive          Reason = 4064
)

var reasons = map[Reason]struct{ name, hint string }{
	ReasonNone:         {"MQRC_NONE", ""},
	FeedbackQuit:       {"MQFB_QUIT", ""},
	FeedbackExpiration: {"MQFB_EXPIRATION", "the message expired before anything read it"},
	FeedbackCOA:        {"MQFB_COA", ""},
	FeedbackCOD:        {"MQFB_COD", ""},
	FeedbackApplCannotBeStarted: {
		"MQFB_APPL_CANNOT_BE_STARTED", "the trigger monitor could not start the program; check the process definition",
	},
	FeedbackTMError:          {"MQFB_TM_ERROR", "the trigger message is not valid"},
	FeedbackApplTypeError:    {"MQFB_APPL_TYPE_ERROR", "the trigger monitor cannot start this type of program"},
	FeedbackStoppedByMsgExit: {"MQFB_STOPPED_BY_MSG_EXIT", "a channel's message exit refused the message"},
	FeedbackXmitQueueMsgError: {
		"MQFB_XMIT_Q_MSG_ERROR", "the message was put on a transmission queue without a transmission header",
	},
	FeedbackPAN:          {"MQFB_PAN", ""},
	FeedbackNAN:          {"MQFB_NAN", "the receiving program reported that it failed"},
	FeedbackNotDelivered: {"MQFB_NOT_DELIVERED", "the publication could not be delivered to a subscriber"},
	ReasonAliasBaseQueueTypeError: {
		"MQRC_ALIAS_BASE_Q_TYPE_ERROR", "the alias points at something that is neither a queue nor a topic; check its TARGET",
	},
	ReasonBackedOut: {
		"MQRC_BACKED_OUT", "the work was rolled back; look for a full log or a long transaction",
	},
	ReasonBufferLengthError: {"MQRC_BUFFER_LENGTH_ERROR", ""},
	ReasonConnectionBroken: {
		"MQRC_CONNECTION_BROKEN", "the connection was lost; check whether the last call took effect before repeating it",
	},
	ReasonDataLengthError:       {"MQRC_DATA_LENGTH_ERROR", "raise MAXMSGL on both ends of the channel"},
	ReasonDynamicQueueNameError: {"MQRC_DYNAMIC_Q_NAME_ERROR", ""},
	ReasonEnvironmentError:      {"MQRC_ENVIRONMENT_ERROR", "this kind of connection does not allow the call"},
	ReasonExpiryError: {
		"MQRC_EXPIRY_ERROR", "an expiry is a positive number of tenths of a second, or unlimited",
	},
	ReasonGetInhibited: {"MQRC_GET_INHIBITED", "the queue has GET(DISABLED), which stops browsing too"},
	ReasonHandleNotAvailable: {
		"MQRC_HANDLE_NOT_AVAILABLE", "too many objects are open; see MAXHANDS on the queue manager",
	},
	ReasonHconnError:            {"MQRC_HCONN_ERROR", "the connection is already closed; connect again"},
	ReasonHobjError:             {"MQRC_HOBJ_ERROR", "the object is already closed; open it again"},
	ReasonSyncpointLimitReached: {"MQRC_SYNCPOINT_LIMIT_REACHED", "commit in smaller batches, or raise MAXUMSGS"},
	ReasonMaxConnsLimitReached: {
		"MQRC_MAX_CONNS_LIMIT_REACHED", "the queue manager takes no more connections; look for a program that leaks them",
	},
	ReasonMDError:                  {"MQRC_MD_ERROR", "the message descriptor is not valid"},
	ReasonMissingReplyToQueue:      {"MQRC_MISSING_REPLY_TO_Q", "a request or a report needs a reply queue"},
	ReasonMsgTooBigForQueue:        {"MQRC_MSG_TOO_BIG_FOR_Q", "raise MAXMSGL on the queue"},
	ReasonMsgTooBigForQueueManager: {"MQRC_MSG_TOO_BIG_FOR_Q_MGR", "raise MAXMSGL on the queue manager"},
	ReasonNoMsgAvailable: {
		"MQRC_NO_MSG_AVAILABLE", "the queue is empty, the message has gone, or its put is not committed yet",
	},
	ReasonNoMsgUnderCursor: {"MQRC_NO_MSG_UNDER_CURSOR", "another program took the message, or it expired"},
	ReasonNotAuthorized: {
		"MQRC_NOT_AUTHORIZED",
		"check the password, CHLAUTH rules and object authority; the queue manager's error log says which refused",
	},
	ReasonNotOpenForBrowse:  {"MQRC_NOT_OPEN_FOR_BROWSE", ""},
	ReasonNotOpenForInput:   {"MQRC_NOT_OPEN_FOR_INPUT", ""},
	ReasonNotOpenForInquire: {"MQRC_NOT_OPEN_FOR_INQUIRE", ""},
	ReasonNotOpenForOutput:  {"MQRC_NOT_OPEN_FOR_OUTPUT", ""},
	ReasonObjectChanged: {
		"MQRC_OBJECT_CHANGED", "the definition changed while the object was open; try again",
	},
	ReasonObjectInUse:     {"MQRC_OBJECT_IN_USE", "another program has it open; list its handles"},
	ReasonObjectTypeError: {"MQRC_OBJECT_TYPE_ERROR", ""},
	ReasonOptionNotValidForType: {
		"MQRC_OPTION_NOT_VALID_FOR_TYPE", "a remote queue cannot be read here; go to the queue manager that holds it",
	},
	ReasonOptionsError:           {"MQRC_OPTIONS_ERROR", ""},
	ReasonPersistenceError:       {"MQRC_PERSISTENCE_ERROR", ""},
	ReasonPersistentNotAllowed:   {"MQRC_PERSISTENT_NOT_ALLOWED", "a temporary queue takes no persistent messages"},
	ReasonPriorityError:          {"MQRC_PRIORITY_ERROR", "a priority is 0 to 9"},
	ReasonPutInhibited:           {"MQRC_PUT_INHIBITED", "the queue has PUT(DISABLED)"},
	ReasonQueueDeleted:           {"MQRC_Q_DELETED", "the queue was deleted while it was open"},
	ReasonQueueFull:              {"MQRC_Q_FULL", "the queue is at MAXDEPTH; check that something is reading it"},
	ReasonQueueNotEmpty:          {"MQRC_Q_NOT_EMPTY", "the queue holds messages; move or purge them first"},
	ReasonQueueSpaceNotAvailable: {"MQRC_Q_SPACE_NOT_AVAILABLE", "the disk or the queue's file is full"},
	ReasonQueueTypeError:         {"MQRC_Q_TYPE_ERROR", "the queue is of the wrong type for this use"},
	ReasonQueueManagerNameError: {
		"MQRC_Q_MGR_NAME_ERROR", "check the queue manager's spelling and case, and its CCDT entry",
	},
	ReasonQueueManagerNotAvailable: {"MQRC_Q_MGR_NOT_AVAILABLE", "the queue manager is stopped or cannot be reached"},
	ReasonSecurityError:            {"MQRC_SECURITY_ERROR", "a security check failed; see the queue manager's error log"},
	ReasonStorageNotAvailable:      {"MQRC_STORAGE_NOT_AVAILABLE", "the client or the queue manager is out of memory"},
	ReasonSyncpointNotAvailable:    {"MQRC_SYNCPOINT_NOT_AVAILABLE", "this connection cannot run a transaction"},
	ReasonTruncatedMsgAccepted:     {"MQRC_TRUNCATED_MSG_ACCEPTED", "only the start of the message was delivered"},
	ReasonTruncatedMsgFailed: {
		"MQRC_TRUNCATED_MSG_FAILED", "the message is larger than the buffer and stays on the queue",
	},
	ReasonUnknownAliasBaseQueue: {"MQRC_UNKNOWN_ALIAS_BASE_Q", "the alias's TARGET does not exist"},
	ReasonUnknownObjectName: {
		"MQRC_UNKNOWN_OBJECT_NAME", "check the spelling and case, and that this is the right queue manager",
	},
	ReasonUnknownObjectQueueManager: {
		"MQRC_UNKNOWN_OBJECT_Q_MGR", "check the name of the queue manager given with the object",
	},
	ReasonUnknownRemoteQueueManager: {
		"MQRC_UNKNOWN_REMOTE_Q_MGR", "no transmission queue or alias leads to that queue manager",
	},
	ReasonXmitQueueTypeError:  {"MQRC_XMIT_Q_TYPE_ERROR", "a transmission queue must be a local queue"},
	ReasonXmitQueueUsageError: {"MQRC_XMIT_Q_USAGE_ERROR", "a transmission queue needs USAGE(XMITQ)"},
	ReasonContextHandleError:  {"MQRC_CONTEXT_HANDLE_ERROR", ""},
	ReasonContextNotAvailable: {"MQRC_CONTEXT_NOT_AVAILABLE", ""},
	ReasonObjectDamaged:       {"MQRC_OBJECT_DAMAGED", "recover the object from the log, or define it again"},
	ReasonResourceProblem:     {"MQRC_RESOURCE_PROBLEM", "the queue manager is short of memory, disk or log space"},
	ReasonFormatError: {
		"MQRC_FORMAT_ERROR", "the message's format cannot be converted; read it unconverted",
	},
	ReasonSourceCCSIDError: {
		"MQRC_SOURCE_CCSID_ERROR", "the message's character set is not known to the queue manager",
	},
	ReasonNotConverted:          {"MQRC_NOT_CONVERTED", "the message was delivered in its own character set"},
	ReasonDLHError:              {"MQRC_DLH_ERROR", "the dead-letter header is not valid"},
	ReasonHeaderError:           {"MQRC_HEADER_ERROR", "a header in front of the body is not valid"},
	ReasonQueueManagerQuiescing: {"MQRC_Q_MGR_QUIESCING", "the queue manager is shutting down; connect again later"},
	ReasonQueueManagerStopping:  {"MQRC_Q_MGR_STOPPING", "the queue manager is stopping; connect again later"},
	ReasonClusterResolutionError: {
		"MQRC_CLUSTER_RESOLUTION_ERROR", "check the cluster channels and the full repositories",
	},
	ReasonUnexpectedError: {"MQRC_UNEXPECTED_ERROR", "look for FDC files on the server and the client"},
	ReasonUnknownXmitQueue: {
		"MQRC_UNKNOWN_XMIT_Q", "the remote queue names a transmission queue that does not exist",
	},
	ReasonUnknownDefXmitQueue:   {"MQRC_UNKNOWN_DEF_XMIT_Q", "the queue manager's DEFXMITQ does not exist"},
	ReasonConnectionQuiescing:   {"MQRC_CONNECTION_QUIESCING", "the connection is being closed; connect again later"},
	ReasonConnectionStopping:    {"MQRC_CONNECTION_STOPPING", "the connection is being closed; connect again later"},
	ReasonMsgTooBigForChannel:   {"MQRC_MSG_TOO_BIG_FOR_CHANNEL", "raise MAXMSGL on both ends of the channel"},
	ReasonCallInProgress:        {"MQRC_CALL_IN_PROGRESS", "two calls used one connection at once"},
	ReasonQueueManagerActive:    {"MQRC_Q_MGR_ACTIVE", ""},
	ReasonQueueManagerNotActive: {"MQRC_Q_MGR_NOT_ACTIVE", "the queue manager was asked to stop"},
	ReasonQueueDepthHigh:        {"MQRC_Q_DEPTH_HIGH", "the queue is filling; check that something is reading it"},
	ReasonQueueDepthLow:         {"MQRC_Q_DEPTH_LOW", ""},
	ReasonQueueServiceIntervalHigh: {
		"MQRC_Q_SERVICE_INTERVAL_HIGH", "nothing read the queue within QSVCINT; check its readers",
	},
	ReasonQueueServiceIntervalOk: {"MQRC_Q_SERVICE_INTERVAL_OK", ""},
	ReasonConnectionError:        {"MQRC_CONNECTION_ERROR", ""},
	ReasonChannelStoppedByUser: {
		"MQRC_CHANNEL_STOPPED_BY_USER", "an operator stopped the channel; start it when it is wanted again",
	},
	ReasonChannelStarted: {"MQRC_CHANNEL_STARTED", ""},
	ReasonChannelStopped: {"MQRC_CHANNEL_STOPPED", "check the channel's status and the error log at both ends"},
	ReasonChannelConvError: {
		"MQRC_CHANNEL_CONV_ERROR", "the channel could not convert a message; check its format, or CONVERT on the channel",
	},
	ReasonChannelActivated:    {"MQRC_CHANNEL_ACTIVATED", ""},
	ReasonChannelNotActivated: {"MQRC_CHANNEL_NOT_ACTIVATED", "the limit of active channels was reached"},
	ReasonRFHError:            {"MQRC_RFH_ERROR", "the RFH2 header is not valid"},
	ReasonBackoutThresholdReached: {
		"MQRC_BACKOUT_THRESHOLD_REACHED", "a reader rolled the message back BOTHRESH times; see that program's log",
	},
	ReasonConfigCreateObject:  {"MQRC_CONFIG_CREATE_OBJECT", ""},
	ReasonConfigChangeObject:  {"MQRC_CONFIG_CHANGE_OBJECT", ""},
	ReasonConfigDeleteObject:  {"MQRC_CONFIG_DELETE_OBJECT", ""},
	ReasonConfigRefreshObject: {"MQRC_CONFIG_REFRESH_OBJECT", ""},
	ReasonChannelSSLError:     {"MQRC_CHANNEL_SSL_ERROR", "check the ciphers and certificates at both ends"},
	ReasonKeyRepositoryError:  {"MQRC_KEY_REPOSITORY_ERROR", "check the key store's path and password"},
	ReasonSSLInitializationError: {
		"MQRC_SSL_INITIALIZATION_ERROR", "the two ends disagree on a cipher or a certificate",
	},
	ReasonJSSEError:           {"MQRC_JSSE_ERROR", "check the ciphers and certificates at both ends"},
	ReasonLoggerStatus:        {"MQRC_LOGGER_STATUS", ""},
	ReasonCommandMQSC:         {"MQRC_COMMAND_MQSC", ""},
	ReasonCommandPCF:          {"MQRC_COMMAND_PCF", ""},
	ReasonTopicStringError:    {"MQRC_TOPIC_STRING_ERROR", "the topic string is not valid"},
	ReasonNoSubscription:      {"MQRC_NO_SUBSCRIPTION", "check the subscription's name"},
	ReasonSubscriptionInUse:   {"MQRC_SUBSCRIPTION_IN_USE", "a subscriber is attached; stop it first"},
	ReasonSubAlreadyExists:    {"MQRC_SUB_ALREADY_EXISTS", "a subscription of that name exists"},
	ReasonChannelNotAvailable: {"MQRC_CHANNEL_NOT_AVAILABLE", "the channel is stopped or at its limit of instances"},
	ReasonHostNotAvailable:    {"MQRC_HOST_NOT_AVAILABLE", "check the host, the port and that the listener runs"},
	ReasonChannelConfigError:  {"MQRC_CHANNEL_CONFIG_ERROR", "the two ends of the channel are defined differently"},
	ReasonUnknownChannelName:  {"MQRC_UNKNOWN_CHANNEL_NAME", "check the channel's spelling and case"},
	ReasonStandbyQueueManager: {"MQRC_STANDBY_Q_MGR", "this instance is a standby; try the other one"},
	ReasonReconnectFailed:     {"MQRC_RECONNECT_FAILED", "the client gave up reconnecting"},
	ReasonCallInterrupted: {
		"MQRC_CALL_INTERRUPTED", "the connection broke during the call; check whether it took effect",
	},
	ReasonChannelBlocked: {"MQRC_CHANNEL_BLOCKED", "a CHLAUTH rule refused the connection"},
	ReasonChannelBlockedWarning: {
		"MQRC_CHANNEL_BLOCKED_WARNING", "a CHLAUTH rule in warning mode would have refused the connection",
	},
	ReasonCommandFailed:       {"MQRCCF_COMMAND_FAILED", "the reasons are in the command's other replies"},
	ReasonChlStatusNotFound:   {"MQRCCF_CHL_STATUS_NOT_FOUND", "the channel is inactive, which is not a fault"},
	ReasonNoneFound:           {"MQRCCF_NONE_FOUND", "nothing matched"},
	ReasonTopicStringNotFound: {"MQRCCF_TOPIC_STRING_NOT_FOUND", ""},
	ReasonObjectAlreadyExists: {"MQRCCF_OBJECT_ALREADY_EXISTS", "alter the object, or replace it"},
	ReasonObjectWrongType:     {"MQRCCF_OBJECT_WRONG_TYPE", "an object of that name exists with another type"},
	ReasonObjectOpen:          {"MQRCCF_OBJECT_OPEN", "a program has the object open; list its handles"},
	ReasonAttrValueError:      {"MQRCCF_ATTR_VALUE_ERROR", "an attribute's value is out of range"},
	ReasonChannelInUse:        {"MQRCCF_CHANNEL_IN_USE", "the channel is already running"},
	ReasonChannelNotFound:     {"MQRCCF_CHANNEL_NOT_FOUND", "check the channel's spelling and case"},
	ReasonChannelNotActive:    {"MQRCCF_CHANNEL_NOT_ACTIVE", "the channel is not running"},
}
