// Package all lists the drivers. A new system is a new package and one line here.
package all

import (
	"qdesk/backend"
	"qdesk/backend/aws"
	"qdesk/backend/ibmmq"
	"qdesk/backend/nats"
	"qdesk/backend/rv"
)

// Drivers returns every driver of the default build.
func Drivers() []backend.Driver {
	return []backend.Driver{
		aws.Driver,
		ibmmq.Driver,
		nats.Driver,
		rv.Driver,
	}
}
