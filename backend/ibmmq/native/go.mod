module qdesk/backend/ibmmq/native

go 1.26.8

require (
	github.com/ibm-messaging/mq-golang/v5 v5.7.1
	qdesk v0.0.0
)

replace qdesk => ../../..
