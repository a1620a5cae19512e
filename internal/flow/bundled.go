package flow

import (
	"embed"
	"fmt"
	"io/fs"
	"sync"
)

//go:embed bundled/*.json
var bundledFiles embed.FS

// bundled returns, by name, the flows that come with tabproof.
var bundled = sync.OnceValue(func() map[string]Flow {
	flows := map[string]Flow{}
	// The pattern is well formed, and what it matches is there to read.
	paths, _ := fs.Glob(bundledFiles, "bundled/*.json")
	for _, path := range paths {
		data, _ := bundledFiles.ReadFile(path)
		f, err := parse(data, "")
		if err != nil {
			panic(fmt.Sprintf("%s: %v", path, err))
		}
		flows[f.Name] = f
	}
	return flows
})
