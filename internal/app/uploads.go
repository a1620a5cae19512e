package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tabproof/verify"
)

// FileBlocked is the reason of the error for a file that may not be uploaded.
const FileBlocked = "file_blocked"

// Uploads resolves the files that are to be given to a page. It refuses any
// that is outside roots, is a dot file, is in the home folder, or holds the secrets or the storage state.
func (a *App) Uploads(paths, roots []string) (resolved []string, err error) {
	if len(roots) == 0 {
		return nil, verify.Errorf(FileBlocked, "no folder is open to uploads; ask the person to start tabproof with --files DIR")
	}
	values := a.Settings.Get()
	for _, path := range paths {
		file, err := resolveUpload(path, roots, values.Home, values.Secrets, values.StorageState)
		if err != nil {
			return nil, err
		}
		resolved = append(resolved, file)
	}
	return resolved, nil
}

// resolveUpload follows symlinks first, so that none leads out of the roots. A
// relative path is looked for in each root. A file that is missing and one that
// is out of bounds get the same answer, which tells nothing of the disk. own lists tabproof's files and folders.
func resolveUpload(path string, roots []string, own ...string) (string, error) {
	for _, root := range roots {
		candidate := path
		if !filepath.IsAbs(path) {
			candidate = filepath.Join(root, path)
		}
		file, err := filepath.EvalSymlinks(candidate)
		if err != nil {
			continue
		}
		below, inside := namesBelow(root, file)
		if !inside {
			continue
		}
		isOwn := slices.ContainsFunc(own, func(place string) bool { _, inside := namesBelow(place, file); return inside })
		if isOwn || slices.ContainsFunc(below, isDotted) || isDotted(filepath.Base(path)) {
			return "", verify.Errorf(FileBlocked, "%s is a dot file or part of tabproof's own state or secrets, and those are never uploaded", path)
		}
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
			return "", verify.Errorf(verify.BadArgument, "%s is not a plain file; name each file to upload", path)
		}
		return file, nil
	}
	return "", verify.Errorf(FileBlocked, "%s is not a file inside %s; check the path, or ask the person to add its folder with --files",
		path, strings.Join(roots, " or "))
}

// namesBelow returns the names that lead from folder down to path. It compares
// files, not spellings, which differ by case on macOS and Windows.
func namesBelow(folder, path string) (names []string, inside bool) {
	top, err := os.Stat(folder)
	for err == nil {
		if info, err := os.Stat(path); err == nil && os.SameFile(top, info) {
			return names, true
		}
		if path == filepath.Dir(path) {
			break
		}
		names, path = append(names, filepath.Base(path)), filepath.Dir(path)
	}
	return nil, false
}

func isDotted(name string) bool { return strings.HasPrefix(name, ".") && name != "." }
