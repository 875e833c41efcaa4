package cli

import (
	"github.com/spf13/cobra"

	"qdesk/admin"
)

// Commands returns the tree of commands to be described, as the reference pages do. It is not for running.
func Commands(actions admin.Table) *cobra.Command {
	return (&invocation{actions: actions}).rootCommand()
}
