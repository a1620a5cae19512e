package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tabproof/internal/app"
	"tabproof/internal/flow"
	"tabproof/verify"
)

const (
	maxJobs     = 64
	paramPrefix = "TABPROOF_PARAM_"
)

// plan checks the flags and every flow, those of other shards too, before any
// runs. It returns this shard's flows.
func (c *runCommand) plan(a *app.App, warnings io.Writer) ([]*flowJob, error) {
	shard, shards, shardErr := parseShard(c.Shard)
	params, paramsErr := parseParams(c.Param)
	if err := cmp.Or(shardErr, paramsErr, c.checkFlags()); err != nil {
		return nil, err
	}
	var jobs []*flowJob
	var faults []error
	for _, source := range c.Flows {
		found, err := findFlows(a.Flows, source)
		jobs, faults = append(jobs, found...), append(faults, err)
	}
	unused := maps.Clone(params)
	for _, job := range jobs {
		if err := c.prepare(a, job, params); err != nil {
			faults = append(faults, verify.Errorf(verify.BadArgument, "%s: %s", cmp.Or(job.File, job.Name), a.Mask(err.Error())))
		}
		for _, name := range job.entry.ParameterNames() {
			delete(unused, name)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(jobs, func(job *flowJob) bool { return job.run != nil }) {
		return nil, verify.Errorf(verify.BadArgument, "%s: there are only notes here, and no steps to replay", strings.Join(c.Flows, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		sayf(warnings, "warning: no flow uses --param %s", name)
	}
	return takeShard(jobs, shard, shards), nil
}

func (c *runCommand) checkFlags() error {
	if c.Jobs < 1 || c.Jobs > maxJobs {
		return verify.Errorf(verify.BadArgument, "--jobs is %d; give 1 to %d", c.Jobs, maxJobs)
	}
	if c.BaseURL != "" {
		origin, path, err := flow.SplitAddress(c.BaseURL)
		if err != nil {
			return fmt.Errorf("--base-url: %w", err)
		}
		if strings.ContainsAny(path, "?#") || strings.Contains(strings.TrimSuffix(c.BaseURL, path), "@") {
			return verify.Errorf(verify.BadArgument, "--base-url takes an origin and a path, with no credentials, query or fragment")
		}
		c.BaseURL = origin + path
	}
	if info, err := os.Stat(c.JUnit); err == nil && info.IsDir() {
		return verify.Errorf(verify.BadArgument, "--junit %s is a folder; give a file, such as %s", c.JUnit, filepath.Join(c.JUnit, "flows.xml"))
	}
	return nil
}

func parseShard(text string) (shard, shards int, err error) {
	if text == "" {
		return 1, 1, nil
	}
	first, second, _ := strings.Cut(text, "/")
	shard, firstErr := strconv.Atoi(first)
	shards, secondErr := strconv.Atoi(second)
	if firstErr != nil || secondErr != nil || shard < 1 || shard > shards {
		return 0, 0, verify.Errorf(verify.BadArgument, "--shard is %q; give I/N with I from 1 to N, such as 2/4", text)
	}
	return shard, shards, nil
}

func parseParams(pairs []string) (map[string]string, error) {
	params := map[string]string{}
	for i, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok || name == "" {
			// The text is not quoted: it may be a password whose name was forgotten.
			return nil, verify.Errorf(verify.BadArgument, "--param number %d is not NAME=VALUE", i+1)
		}
		params[name] = value
	}
	return params, nil
}

var pathLike = regexp.MustCompile(`[./\\]`)

// findFlows takes source as a file or a folder if there is one, else as a saved
// flow. A person may try a draft by naming its revision.
func findFlows(store *flow.Store, source string) (jobs []*flowJob, err error) {
	if _, err := os.Stat(source); err == nil || pathLike.MatchString(source) {
		files, err := flow.Load(source)
		for _, file := range files {
			jobs = append(jobs, &flowJob{Name: file.Name, File: file.From, entry: flow.Entry{Flow: file.Flow}})
		}
		return jobs, err
	}
	entry, err := store.Get(source)
	if err == nil && !strings.Contains(source, "@") {
		newest := entry.ID
		if entry, err = store.Enabled(source); err != nil {
			err = fmt.Errorf("%w (or try it first: tabproof run %s)", err, newest)
		}
	}
	if err != nil {
		return nil, err
	}
	return []*flowJob{{Name: entry.Name, Warning: entry.Warning(), entry: entry}}, nil
}

func (c *runCommand) prepare(a *app.App, job *flowJob, params map[string]string) (err error) {
	if len(job.entry.Steps) == 0 {
		job.Verdict, job.Hint = skipped, "it has only notes"
		return nil
	}
	input := app.FlowInput{Params: maps.Clone(params), BaseURL: c.BaseURL}
	for _, name := range job.entry.ParameterNames() {
		_, given := params[name]
		// CI sets the variable of a secret that it lacks to nothing.
		if value := os.Getenv(paramPrefix + name); value != "" && !given {
			input.Params[name] = value
		}
	}
	if job.File != "" {
		// A flow's own folder holds its fixtures.
		input.Uploads = func(paths []string) ([]string, error) {
			folder, err := filepath.Abs(filepath.Dir(job.File))
			if err != nil {
				return nil, err
			}
			return a.Uploads(paths, append([]string{folder}, a.Settings.Get().Files...))
		}
	}
	if job.run, err = a.PrepareFlow(job.entry, input); err == nil && job.run.NeedsPage() {
		return errors.New("the flow names no site; add site, or give --base-url")
	}
	return err
}

// takeShard deals the flows out in the order of their names, so that machines
// agree whatever order their shells list files in. It also gives each flow a
// key that no other has, in any shard.
func takeShard(jobs []*flowJob, shard, shards int) []*flowJob {
	sorted := slices.SortedStableFunc(slices.Values(jobs), func(a, b *flowJob) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(filepath.ToSlash(a.File), filepath.ToSlash(b.File)))
	})
	mine, seen := map[*flowJob]bool{}, map[string]int{}
	for i, job := range sorted {
		mine[job], job.key = i%shards == shard-1, job.Name
		if seen[job.Name]++; seen[job.Name] > 1 {
			job.key += fmt.Sprint(".", seen[job.Name])
		}
	}
	return slices.DeleteFunc(jobs, func(job *flowJob) bool { return !mine[job] })
}
