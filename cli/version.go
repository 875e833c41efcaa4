package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"qdesk/admin"
	"qdesk/backend"
)

type buildInfo struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// versionCommand is no action because it must work with broken settings.
func (in *invocation) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: examples([]string{"version"}), Args: refuseUnknownCommand,
		RunE: func(*cobra.Command, []string) error {
			build := buildInfo{Version: backend.Version(), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			if in.flags.output.isJSON() {
				out := &printer{terminal: in.terminal, format: in.flags.output}
				return out.Show(admin.Object(build))
			}
			_, err := fmt.Fprintln(in.stdout, "qdesk", build.Version, build.Go, build.Platform)
			return err
		},
	}
}
