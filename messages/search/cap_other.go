//go:build !linux

package search

// capGrowth leaves the watchdog alone: only Linux counts Go's heap against a process's limit.
func capGrowth(uint64) (lift func()) { return func() {} }
