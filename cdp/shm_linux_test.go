package cdp

import "testing"

func TestAFolderWithNoRoomLacksSharedMemory(t *testing.T) {
	for _, dir := range []string{"/proc", "/absent"} {
		if !lacksSharedMemory(dir) {
			t.Errorf("%s was taken to have room", dir)
		}
	}
}
