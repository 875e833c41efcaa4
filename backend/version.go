package backend

import "runtime/debug"

// version is set by the linker in a release build.
var version string

// Version is that of this program.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
