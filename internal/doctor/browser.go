package doctor

import (
	"context"
	"fmt"
	"strings"
	"time"

	"tabproof/cdp"
	"tabproof/internal/app"
)

// checkBrowser gives the line on the browser, and those on its folders if it started.
func checkBrowser(ctx context.Context, a *app.App) (browser Check, folders []Check) {
	options, began := a.ChromeOptions(), time.Now()
	found, err := cdp.Examine(ctx, options)
	took := time.Since(began).Round(10 * time.Millisecond)
	if found.Profile != "" {
		folders = append(folders, checkFolder("profile", found.Profile, found.ProfileErr, "logins are not kept"))
	}
	if found.Downloads != "" {
		folders = append(folders, checkFolder("downloads", found.Downloads, found.DownloadsErr, "downloads fail"))
	}
	if err != nil {
		return Check{"browser", Failed, err.Error()}, folders
	}
	window := "with a window"
	if options.Headless {
		window = "headless"
	}
	detail := fmt.Sprintf("%s (%s, %s) started and closed in %v", found.Version, found.Path, window, took)
	if options.URL != "" {
		detail = fmt.Sprintf("%s answered at %s in %v", found.Version, a.Redact.URL(options.URL), took)
	}
	notice := options.Notice
	if state := a.Chrome.State(); state.Running {
		notice = state.Notice
	}
	return Check{"browser", OK, strings.TrimSuffix(detail+"; "+notice, "; ")}, folders
}

func checkFolder(name, folder string, err error, consequence string) Check {
	if err != nil {
		return Check{name, Failed, fmt.Sprintf("the browser cannot use %s (%v), so %s; make it writable, or give another folder with --home. "+
			"A confined browser may need one with no dot in its path, such as --home ~/tabproof", folder, err, consequence)}
	}
	return Check{name, OK, folder}
}
