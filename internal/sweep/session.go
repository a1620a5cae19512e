package sweep

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"

	"tabproof/internal/page"
	"tabproof/internal/page/wire"
	"tabproof/verify"
)

// This file ends a sweep that has no session. It would otherwise test the sign-in page, and find nothing broken.

var signOutPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(log|sign)[ _-]?(out|off)\b|déconne|abmelden|ausloggen|cerrar sesión|^(sair|esci)$|退出|登出|注销|ログアウト|サインアウト|로그아웃`)
})

func signsOut(b page.Button) bool {
	return slices.ContainsFunc([]string{b.Name, b.Alias, b.Href, b.Action}, signOutPattern().MatchString)
}

func isSignedOut(err error) bool {
	known, ok := errors.AsType[*verify.Error](err)
	return ok && known.Reason == verify.SignedOut
}

func summaryOf(found wire.LinksResult) *verify.Summary {
	return &verify.Summary{Fields: len(found.Fields), Passwords: found.Passwords}
}

// ledToSignIn reports whether opening asked has brought page p, which asks to sign in.
func (r *run) ledToSignIn(asked string, p *progress) bool {
	var own []string
	for _, b := range p.buttons {
		if !b.Shared {
			own = append(own, b.Name)
		}
	}
	return verify.LedToSignIn(asked, r.tab.URL(), nil, p.summary) || verify.IsOnlySignIn(asked, p.summary, own)
}

// signedOut is the error of a sweep that asked for one page, and got the sign-in page that the tab now shows.
func (r *run) signedOut(asked string) error {
	return verify.Errorf(verify.SignedOut, "%s led to the sign-in page %s", r.text(asked, maxDetail), r.text(r.tab.URL(), maxDetail))
}

// stillSignedIn fails if page p, which has just been loaded again, asks to sign in.
func (r *run) stillSignedIn(ctx context.Context, p *progress) error {
	r.tab.AwaitContent(ctx)  // An application may go to its sign-in page once it has started.
	found, _ := r.links(ctx) // Without it, the address alone decides.
	if verify.LedToSignIn(p.home, r.tab.URL(), p.summary, summaryOf(found)) {
		return r.signedOut(p.home)
	}
	return nil
}

// checkSession tells a lost session from a link that always needed one, such as "My account" on a public
// site: it opens the first and the latest of the pages that loaded well before.
func (r *run) checkSession(ctx context.Context) error {
	loaded := slices.DeleteFunc(slices.Clone(r.pages), func(p *progress) bool { return p.failure != "" })
	for _, p := range slices.Compact([]*progress{loaded[0], loaded[len(loaded)-1]}) {
		if err := r.reopen(ctx, p); endsSweep(err) || ctx.Err() != nil {
			return err
		}
	}
	return nil
}

// wasTurnedAway reports whether a click's evidence suggests that the session has ended.
func wasTurnedAway(click verify.Result) bool {
	return click.Reason == verify.SignedOut || slices.ContainsFunc(click.Requests, func(q verify.RequestResult) bool { return q.Status == 401 })
}
