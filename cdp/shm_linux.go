package cdp

import "syscall"

// leastSharedMemory is what a few busy tabs need, in bytes. Docker gives a container 64 MiB.
const leastSharedMemory = 1 << 30

// lacksSharedMemory reports whether dir, where Chrome shares memory between its processes, is so
// small that pages would crash. The other place is the disk, which is slower.
func lacksSharedMemory(dir string) bool {
	var stat syscall.Statfs_t
	return syscall.Statfs(dir, &stat) != nil || float64(stat.Bavail)*float64(stat.Bsize) < leastSharedMemory
}
