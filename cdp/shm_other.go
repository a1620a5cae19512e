//go:build !linux

package cdp

// lacksSharedMemory is false, since only on Linux does Chrome share memory through a folder.
func lacksSharedMemory(string) bool { return false }
