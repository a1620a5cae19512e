package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabproof/internal/jsonfile"
	"tabproof/verify"
)

// maxNeighbourBytes bounds any JSON file in a folder of flows.
const maxNeighbourBytes = 16 << 20

// File is a flow and where it was read from.
type File struct {
	Flow
	From string
}

// Load reads a flow file, or every flow under a folder in the order of their
// paths. Its error joins one for each bad file, with the file, place and cause.
func Load(path string) ([]File, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		data, err := jsonfile.Read(path, maxBytes)
		file, err := decode(path, data, err)
		if err != nil {
			return nil, err
		}
		return []File{file}, nil
	}
	var files []File
	var faults []error
	// The separator makes the walk follow a folder that is itself a link.
	root := path + string(filepath.Separator)
	err := filepath.WalkDir(root, func(found string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := found != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules")
		if entry.IsDir() && hidden {
			return fs.SkipDir
		}
		if entry.IsDir() || hidden || !strings.EqualFold(filepath.Ext(found), ".json") {
			return nil
		}
		// A storage state or a data file may be larger than a flow, and parse refuses a flow that is.
		data, err := jsonfile.Read(found, maxNeighbourBytes)
		if err == nil && !looksLikeFlow(data) {
			return nil
		}
		file, err := decode(found, data, err)
		files, faults = append(files, file), append(faults, err)
		return nil
	})
	if err = errors.Join(append(faults, err)...); err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, verify.Errorf(verify.BadArgument, "%s: the folder holds no flow; flows are files that end in .json", path)
	}
	return files, nil
}

func decode(from string, data []byte, readErr error) (File, error) {
	f, err := Flow{}, readErr
	if err == nil {
		f, err = parse(data, stem(from))
	}
	if err != nil {
		return File{}, verify.Errorf(verify.BadArgument, "%s: %v", from, err)
	}
	return File{f, from}, nil
}

// stem is "buy" for flows/buy.flow.json, and for a repository's URL that ends in #buy.json.
func stem(path string) string {
	name, _, _ := strings.Cut(path[strings.LastIndexAny(path, `/\#`)+1:], ".")
	return name
}

// looksLikeFlow tells a flow, even a faulty one, from the package.json, the storage
// state, the rows of data or the report of a run that shares its folder.
func looksLikeFlow(data []byte) bool {
	list := make([]map[string]json.RawMessage, 1)
	isObject := json.Unmarshal(data, &list[0]) == nil
	if !isObject && json.Unmarshal(data, &list) != nil {
		return false
	}
	return slices.ContainsFunc(list, func(fields map[string]json.RawMessage) bool {
		has := func(names ...string) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(fields)), func(key string) bool { return slices.Contains(names, strings.ToLower(key)) })
		}
		if !isObject { // A row of data may well have a column "task", "notes" or even "steps".
			return bytes.HasPrefix(fields["steps"], []byte("["))
		}
		return has("steps") || has("format", "site", "app", "task", "notes") && !has("cookies", "origins", "flows")
	})
}
