// Command qdesk, in this module, is qdesk with IBM's MQ client linked in.
// It is a module of its own so that the default build needs neither cgo nor mq-golang.
package main

import (
	"os"

	"qdesk/backend/all"
	"qdesk/backend/ibmmq"
	"qdesk/cli"
)

func main() {
	drivers := all.Drivers()
	for i, driver := range drivers {
		if driver.Type == ibmmq.Driver.Type {
			drivers[i] = ibmmq.DriverWith(connect)
		}
	}
	os.Exit(cli.Main(drivers))
}
