package flow

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tabproof/internal/jsonfile"
	"tabproof/internal/origin"
	"tabproof/verify"
)

const fetchWait = 2 * time.Minute

var gitAddress = lazily(`^(git\+|git://|ssh://|file://|[\w.-]+@[\w.-]+:)|\.git/?$|^https://(github|gitlab)\.com/[^/]+/[^/]+/?$`)

// Fetch reads the flows of a file, a folder, a URL, or a git repository, whose
// address may end in #FOLDER.
func Fetch(ctx context.Context, source string) ([]File, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	switch address, folder, _ := strings.Cut(source, "#"); {
	case gitAddress().MatchString(address):
		return clone(ctx, strings.TrimPrefix(address, "git+"), folder)
	case origin.Of(source) != "":
		return download(ctx, source)
	}
	return Load(source)
}

func download(ctx context.Context, address string) ([]File, error) {
	shown := verify.ShortURL(address, false)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, verify.Errorf(verify.BadArgument, "%s is not a valid URL", shown)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		// The outer error quotes the whole URL, whose query may hold a token.
		if outer, ok := errors.AsType[*url.Error](err); ok {
			err = outer.Err
		}
		return nil, verify.Errorf(verify.BadArgument, "%s: %v", shown, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, verify.Errorf(verify.BadArgument, "%s: the server answered %d; check the address", shown, response.StatusCode)
	}
	data, err := jsonfile.ReadFrom(response.Body, maxBytes)
	if err != nil && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		err = errors.New("this is a web page; give the address of the raw file, or of a repository as git+URL")
	}
	file, err := decode(shown, data, err)
	if err != nil {
		return nil, err
	}
	return []File{file}, nil
}

func clone(ctx context.Context, address, folder string) ([]File, error) {
	shown := verify.ShortURL(address, false)
	if folder != "" && !filepath.IsLocal(folder) {
		return nil, verify.Errorf(verify.BadArgument, "#%s is not a folder inside the repository", folder)
	}
	dir, err := os.MkdirTemp("", "tabproof-import-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// A link in a stranger's repository could point at any file on this machine.
	git := exec.CommandContext(ctx, "git", "-c", "core.symlinks=false", "-c", "protocol.ext.allow=never",
		"clone", "--quiet", "--depth=1", "--", address, dir)
	git.Env, git.WaitDelay = append(os.Environ(), "GIT_TERMINAL_PROMPT=0"), time.Second
	if output, err := git.CombinedOutput(); err != nil {
		return nil, verify.Errorf(verify.BadArgument, "git could not clone %s: %v\n%s", shown, err, verify.ShortURLsIn(string(output), false))
	}
	files, err := Load(filepath.Join(dir, folder))
	inRepository := strings.NewReplacer(dir+string(filepath.Separator), shown+"#", dir, shown)
	if err != nil {
		return nil, verify.Errorf(verify.BadArgument, "%s", inRepository.Replace(err.Error()))
	}
	for i := range files {
		files[i].From = inRepository.Replace(files[i].From)
	}
	return files, nil
}

// Import saves the files as drafts. It saves none if two share a name or there
// is no room for all.
func (s *Store) Import(ctx context.Context, files []File) ([]Entry, error) {
	all, err := s.savedNames()
	if err != nil {
		return nil, err
	}
	from := map[string]string{}
	for _, file := range files {
		if other, taken := from[strings.ToLower(file.Name)]; taken {
			return nil, verify.Errorf(verify.BadArgument, "%s and %s are both named %s; rename one", other, file.From, file.Name)
		}
		from[strings.ToLower(file.Name)] = file.From
		if !slices.Contains(all, file.Name) {
			all = append(all, file.Name)
		}
	}
	if len(all) > maxFlows {
		return nil, verify.Errorf(StoreFull, "that would make %d saved flows, and at most %d are kept; import fewer, or delete some", len(all), maxFlows)
	}
	var saved []Entry
	for _, file := range files {
		entry, err := s.Save(ctx, file.usingNames(files), "", file.From)
		if err != nil {
			return saved, err
		}
		saved = append(saved, entry)
	}
	return saved, nil
}

// usingNames has the flow use the others by their names, since the store keeps no paths: login.json
// may hold the flow named sign_in.
func (f Flow) usingNames(files []File) Flow {
	f.Steps, f.Finally = slices.Clone(f.Steps), slices.Clone(f.Finally)
	for _, steps := range [][]Step{f.Steps, f.Finally} {
		for i, s := range steps {
			var found []string
			for _, other := range files {
				if s.Use != "" && stem(other.From) == stem(s.Use) {
					found = append(found, other.Name)
				}
			}
			if len(found) == 1 {
				steps[i].Use = found[0]
			}
		}
	}
	return f
}
