package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"qdesk/admin"
)

// version is set by the linker in a release build.
var version string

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
			build := buildInfo{Version: version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
			if info, ok := debug.ReadBuildInfo(); ok && version == "" {
				build.Version = info.Main.Version
			}
			if in.flags.output.isJSON() {
				out := &printer{terminal: in.terminal, format: in.flags.output}
				return out.Show(admin.Object(build))
			}
			_, err := fmt.Fprintln(in.stdout, "qdesk", build.Version, build.Go, build.Platform)
			return err
		},
	}
}
