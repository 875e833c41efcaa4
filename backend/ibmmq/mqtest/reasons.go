package mqtest

import "qdesk/codec/mq"

// The numbers are stated here again, so that a wrong constant in the product fails a test.
const (
	aliasBaseTypeError   mq.Reason = 2001
	backedOut            mq.Reason = 2003
	connectionBroken     mq.Reason = 2009
	dataLengthError      mq.Reason = 2010
	dynamicNameError     mq.Reason = 2011
	expiryError          mq.Reason = 2013
	getInhibited         mq.Reason = 2016
	connectionClosed     mq.Reason = 2018
	handleClosed         mq.Reason = 2019
	syncpointLimit       mq.Reason = 2024
	missingReplyQueue    mq.Reason = 2027
	tooBigForQueue       mq.Reason = 2030
	tooBigForManager     mq.Reason = 2031
	noMessage            mq.Reason = 2033
	noMessageUnderCursor mq.Reason = 2034
	notAuthorized        mq.Reason = 2035
	notOpenForBrowse     mq.Reason = 2036
	notOpenForInput      mq.Reason = 2037
	notOpenForInquire    mq.Reason = 2038
	notOpenForOutput     mq.Reason = 2039
	objectInUse          mq.Reason = 2042
	optionNotForType     mq.Reason = 2045
	optionsError         mq.Reason = 2046
	persistenceError     mq.Reason = 2047
	persistentNotAllowed mq.Reason = 2048
	priorityError        mq.Reason = 2050
	putInhibited         mq.Reason = 2051
	queueDeleted         mq.Reason = 2052
	queueFull            mq.Reason = 2053
	queueNotEmpty        mq.Reason = 2055
	managerNameError     mq.Reason = 2058
	managerNotAvailable  mq.Reason = 2059
	selectorNotForType   mq.Reason = 2068
	truncatedAccepted    mq.Reason = 2079
	truncatedFailed      mq.Reason = 2080
	unknownAliasBase     mq.Reason = 2082
	unknownObject        mq.Reason = 2085
	unknownRemoteManager mq.Reason = 2087
	notOpenForPassAll    mq.Reason = 2093
	notOpenForSetAll     mq.Reason = 2095
	contextHandleError   mq.Reason = 2097
	contextNotAvailable  mq.Reason = 2098
	objectDamaged        mq.Reason = 2101
	callInProgress       mq.Reason = 2219
	depthHigh            mq.Reason = 2224
	channelStarted       mq.Reason = 2282
	channelStopped       mq.Reason = 2283
	topicStringError     mq.Reason = 2425
	noSubscription       mq.Reason = 2428
	subscriptionInUse    mq.Reason = 2429
	selectorSyntaxError  mq.Reason = 2459
	publicationFailure   mq.Reason = 2502
	subscribeInhibited   mq.Reason = 2503
	commandUnknown       mq.Reason = 3007
	commandFailed        mq.Reason = 3008
	channelStatusMissing mq.Reason = 3065
	syntaxError          mq.Reason = 3097
	topicStatusMissing   mq.Reason = 3308
	alreadyExists        mq.Reason = 4001
	wrongType            mq.Reason = 4002
	valueError           mq.Reason = 4005
	objectNameError      mq.Reason = 4008
	hostUnavailable      mq.Reason = 4010
	channelInUse         mq.Reason = 4031
	channelNotFound      mq.Reason = 4032
	channelNotActive     mq.Reason = 4064
)
