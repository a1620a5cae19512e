package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"tabproof/internal/app"
	"tabproof/internal/step"
	"tabproof/internal/sweep"
	"tabproof/internal/tabs"
	"tabproof/verify"
	"tabproof/web"
)

// shopAddress is where the bundled flows expect the shop. If it is taken, any port serves.
const shopAddress = "127.0.0.1:7877"

type demoCommand struct {
	Serve bool `help:"Only serve the shop, for your own agent to try."`
}

// scene is one step of the demo. A want other than pass is a planted bug.
type scene struct {
	story string
	step  verify.Step
	want  verify.Verdict
}

func scenes(shop string) []scene {
	click := func(target string, expect ...verify.Check) verify.Step {
		return verify.Step{Action: verify.ActionClick, Target: target, Expect: expect}
	}
	fill := func(target, value string) verify.Step {
		return verify.Step{Action: verify.ActionFill, Target: target, Value: &value}
	}
	text := func(words string) verify.Check { return verify.Check{Text: &words} }
	stored := func(path, words string) verify.Check { return verify.Check{Stored: path, Text: &words} }
	join := click("text=Join the club", text("club: member"), stored(".", "club: member"))
	join.TimeoutMS = 2000 // By default it would look for 15 s.
	return []scene{
		{"Open the shop", verify.Step{Action: verify.ActionOpen, Value: &shop}, verify.Pass},
		{"A button that works, proved by a fresh load of the cart", click("text=Add Sencha", text("Cart (1)"), stored("/cart", "Sencha")), verify.Pass},
		{"A dead button", click("text=Compare", text("Side by side")), verify.Fail},
		{"A handler that throws", click("text=Sort by price", text("Cheapest first")), verify.Fail},
		{"Sign in", click("text=Log in", verify.Check{URL: new("/login")}), verify.Pass},
		{"", fill("label=Email", web.ShopEmail), verify.Pass},
		{"", fill("label=Password", web.ShopPassword), verify.Pass},
		{"", click(`role=button[name="Sign in"]`, text("Your account")), verify.Pass},
		{`The page says "Saved", but the server refused`, click("text=Save address", text("Saved")), verify.Ambiguous},
		{"Page and server both say yes, but nothing was stored", join, verify.Ambiguous},
		{"Check out", click("text=Cart (1)", text("Total")), verify.Pass},
		{"", fill("label=Email", web.ShopEmail), verify.Pass},
		{"", click("text=Pay", text("Thank you"), verify.Check{Request: new("POST /api/orders")}), verify.Pass},
	}
}

func (d demoCommand) Run(ctx context.Context, env *environment) error {
	listener, err := d.listen(ctx)
	if err != nil {
		return fmt.Errorf("serve the shop: %w", err)
	}
	server := &http.Server{Handler: web.NewShop(web.ShopOptions{}), ReadHeaderTimeout: 10 * time.Second}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	defer func() { _ = server.Close(); <-served }()

	shop := "http://" + listener.Addr().String()
	if d.Serve {
		fmt.Fprintf(env.Stdout, "The shop is at %s until you press Ctrl+C.\nSign in as %s with the password %s.\n",
			shop, web.ShopEmail, web.ShopPassword)
		<-ctx.Done()
		return nil
	}
	return play(ctx, env, shop)
}

func (d demoCommand) listen(ctx context.Context) (net.Listener, error) {
	var config net.ListenConfig
	if d.Serve {
		if listener, err := config.Listen(ctx, "tcp", shopAddress); err == nil {
			return listener, nil
		}
	}
	return config.Listen(ctx, "tcp", "127.0.0.1:0")
}

func play(ctx context.Context, env *environment, shop string) error {
	a, done, err := env.open(app.Options{Command: "demo", TemporaryProfile: true})
	if err != nil {
		return err
	}
	defer done()
	fmt.Fprintln(env.Stdout, "Driving a tea shop that has five planted bugs. Each step says what it expects.")
	tab, err := a.NewTab(ctx, tabs.Managed)
	if err != nil {
		return err
	}
	counts := map[verify.Verdict]int{}
	for _, s := range scenes(shop) {
		result, err := a.Runner.Do(ctx, tab.Tab, s.step, step.Options{Source: "demo"})
		if err != nil {
			return err
		}
		if s.story != "" {
			fmt.Fprintf(env.Stdout, "\n%s\n", env.paint(bold, s.story))
		}
		printVerdict(env, s.step, result)
		if result.Verdict != s.want {
			return fmt.Errorf(`that step should have been %s; "tabproof doctor" may say why it was not`, s.want)
		}
		counts[result.Verdict]++
		a.Traces.AwaitScreenshots(ctx, tab.ID())
	}
	if err := playSweep(ctx, env, a, tab, shop); err != nil {
		return err
	}
	fmt.Fprintf(env.Stdout, "\n%d pass, %d fail, %d ambiguous, and a sweep: all five bugs were caught.\n"+
		"To give an agent the same verdicts, add \"tabproof mcp\" to its MCP servers.\n",
		counts[verify.Pass], counts[verify.Fail], counts[verify.Ambiguous])
	return nil
}

// playSweep finds the buttons of the account page that would hide a failure.
func playSweep(ctx context.Context, env *environment, a *app.App, tab *tabs.Tab, shop string) error {
	const lying = 2 // "Save address" and "Turn on reminders"
	fmt.Fprintf(env.Stdout, "\n%s\n", env.paint(bold, "Which buttons lie when the server says no? tabproof sweep --writes refuse"))
	report, err := a.Sweeper.Run(ctx, tab.Tab, sweep.Options{Open: shop + "/account", Target: "main", Writes: sweep.WritesRefuse})
	if err != nil {
		return err
	}
	marks := map[sweep.Status]string{sweep.OK: env.paint(green, "✓ ok       "), sweep.Broken: env.paint(red, "✗ broken   ")}
	for _, b := range report.Buttons {
		if b.Status != sweep.Unsure { // "Sign out" is risky, and is not clicked.
			fmt.Fprintf(env.Stdout, "  %s %-35s %s\n              %s\n", marks[b.Status], b.Name, b.Reason, env.paint(faint, b.Detail))
		}
	}
	if report.Broken != lying {
		return fmt.Errorf(`that sweep should have found %d broken buttons; "tabproof doctor" may say why it did not`, lying)
	}
	fmt.Fprintf(env.Stdout, "  The browser refused all %d writes, and none reached the shop.\n", *report.RefusedWrites)
	return nil
}

func printVerdict(env *environment, s verify.Step, result verify.Result) {
	mark := map[verify.Verdict]string{
		verify.Pass:      env.paint(green, "✓ pass     "),
		verify.Fail:      env.paint(red, "✗ fail     "),
		verify.Ambiguous: env.paint(yellow, "? ambiguous"),
	}[result.Verdict]
	fmt.Fprintf(env.Stdout, "  %s %-35s %-16s %s\n", mark, s.Action+" "+s.Target, result.Reason,
		env.paint(faint, fmt.Sprintf("%4d ms", result.Cost.ElapsedMS)))
	for _, line := range evidence(result) {
		first, _, _ := strings.Cut(verify.Printable(line), "\n")
		fmt.Fprintf(env.Stdout, "              %s\n", env.paint(faint, first))
	}
}

func evidence(result verify.Result) (lines []string) {
	const maxChanges = 2
	add := func(kind, text string) { lines = append(lines, fmt.Sprintf("%-8s %s", kind, text)) }
	for _, check := range result.Checks {
		if check.OK {
			add("holds", check.Check)
		} else {
			add("unmet", check.Check)
		}
	}
	if result.URL != "" {
		add("url", result.URL)
	} else {
		for _, change := range result.Changes[:min(len(result.Changes), maxChanges)] {
			add("change", change)
		}
	}
	for _, request := range result.Requests {
		if (verify.Request{Method: request.Method}).IsWrite() {
			add("request", fmt.Sprintf("%s %s → %d", request.Method, request.URL, request.Status))
		}
	}
	for _, entry := range result.Console {
		add(entry.Level, entry.Message)
	}
	return lines
}
