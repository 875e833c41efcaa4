package program

import "os/exec"

// killWithChildren changes nothing: Windows has no process group that can be killed.
func killWithChildren(*exec.Cmd) {}
