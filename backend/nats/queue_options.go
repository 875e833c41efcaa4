package nats

import "qdesk/backend"

var queueOptions = []backend.Option{}
