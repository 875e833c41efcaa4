package search

import (
	"fmt"
	"os"
	"syscall"
)

// capGrowth has the kernel refuse this process more than so much new memory, until the cap is lifted.
// Where it cannot, the watchdog is alone.
func capGrowth(bytes uint64) (lift func()) {
	var before syscall.Rlimit
	var other, dataPages uint64
	statm, _ := os.ReadFile("/proc/self/statm") // the scan fails too
	_, err := fmt.Sscan(string(statm), &other, &other, &other, &other, &other, &dataPages)
	if err != nil || syscall.Getrlimit(syscall.RLIMIT_DATA, &before) != nil {
		return func() {}
	}
	limit := dataPages*uint64(os.Getpagesize()) + bytes
	// A process may always move its soft limit below the hard one.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: min(limit, before.Cur), Max: before.Max})
	return func() { _ = syscall.Setrlimit(syscall.RLIMIT_DATA, &before) }
}
