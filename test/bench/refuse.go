package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"tabproof/test/harness"
)

const (
	refusedPages = 20
	// refusedTarget is the most seconds that a button may take, with its share of the loads.
	refusedTarget = 0.8
)

// giteaContent gives Gitea a repository with a label, a milestone, an issue and a comment.
const giteaContent = `add() { curl --fail --silent --show-error --noproxy '*' --user ada:plum-orchard-71 "$ORIGIN/api/v1$@"; }
add /user/repos -d name=plot -d auto_init=true
add /repos/ada/plot/labels -d name=bug -d color=ff0000
add /repos/ada/plot/milestones -d title=Spring
add /repos/ada/plot/issues -d title=Roses -d body=Dry
add /repos/ada/plot/issues/1/comments -d body=Watered`

// refusingSweep sweeps Gitea with its writes refused and its risky buttons included, and compares the whole database before and after.
func (b *bench) refusingSweep(t harness.TB) {
	origin, app := runApplication(t, giteaTask)
	run := func(script string) string {
		out, err := app.Script(context.Background(), script).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
		return string(out)
	}
	// Each GET of a diff has Gitea store the user's style of diff again, which moves that one timestamp.
	dump := func() string {
		return run(`sqlite3 -cmd ".timeout 30000" :memory: ".restore app.sqlite" "update user set updated_unix = 0" .dump`)
	}
	run(giteaContent)
	c := &contestant{session: b.tools[0].start(t, taskPatience)}
	c.visit(origin + giteaTask.login)
	c.play(giteaTask.signIn, "")
	// A GET cannot be refused, and at the first of each Gitea notes that an issue has been read, and stores the
	// user's style of diff. It also fills in a new repository's size and language a little later.
	c.visit(origin + "/ada/plot/issues/1")
	c.visit(origin + "/ada/plot/compare/main...main")
	c.visit(origin + "/ada/plot")
	before := ""
	for now := dump(); now != before; now = dump() {
		before = now
		time.Sleep(2 * rest)
	}

	var buttons, refused int
	pages := map[string]bool{}
	began := time.Now()
	for args := (harness.Args{"writes": "refuse", "pages": refusedPages, "include_risky": true}); ; {
		var report struct {
			OK, Broken, Unsure int
			Pages              []struct{ URL string }
			Refused            int `json:"refused_writes"`
			Next               int `json:"next_offset"`
		}
		c.client.Call(t, "browser_sweep", args).Decode(t, &report)
		for _, page := range report.Pages {
			pages[page.URL] = true
		}
		buttons, refused = buttons+report.OK+report.Broken+report.Unsure, refused+report.Refused
		if args["offset"] = report.Next; report.Next == 0 {
			break
		}
	}
	each := time.Since(began).Seconds() / float64(buttons)
	if len(pages) < refusedPages || refused == 0 {
		t.Fatalf("the sweep reached %d pages, and refused %d writes", len(pages), refused)
	}

	measure := fmt.Sprintf("refusing sweep of %d pages of Gitea, for each of its %d buttons", refusedPages, buttons)
	b.judge(measure, []figure{{each, fmt.Sprintf("%.2f s", each)}}, fmt.Sprint("under ", refusedTarget, " s"), each < refusedTarget)
	changed := changedRows(before, dump())
	b.judge(fmt.Sprintf("rows of its database that changed, with %d writes refused", refused), []figure{{text: fmt.Sprint(len(changed))}}, "0", len(changed) == 0)
	if len(changed) > 0 {
		t.Errorf("the database has changed:\n%s", strings.Join(changed, ""))
	}
}

// changedRows returns the lines that only one of two dumps has.
func changedRows(before, after string) (changed []string) {
	for _, pair := range [][2]string{{before, after}, {after, before}} {
		for line := range strings.Lines(pair[0]) {
			if !strings.Contains(pair[1], line) {
				changed = append(changed, line)
			}
		}
	}
	return changed
}
