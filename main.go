// Command qdesk is a terminal console for the person on call for messaging.
package main

import (
	"os"

	"qdesk/backend/all"
	"qdesk/cli"
)

func main() {
	os.Exit(cli.Main(all.Drivers()))
}
