package verify

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func (s *story) shows(messages ...Message) *story {
	return s.changes(true).see(Observation{Messages: messages})
}

func (s *story) verdict() string {
	r := s.Judge(s.now.Add(time.Minute))
	return string(r.Verdict) + "/" + r.Reason
}

//nolint:misspell // The words are not all English.
func TestWording(t *testing.T) {
	for want, texts := range map[int]string{
		failureIsStated: `Something went wrong|We couldn’t save that|Upload failed|Name can't be blank|Invalid password|3 errors|KeyError: shelf|
			Please correct the error below.|Error establishing a database connection: try again|Your card was declined|Changes not saved|Imported 12 rows, 3 failed|
			Une erreur est survenue|L'envoi a échoué|Die Datei konnte nicht gespeichert werden|No se pudo guardar|Não foi possível salvar|
			Impossibile salvare|Не удалось сохранить|Неверный пароль|保存失败|保存できませんでした|저장에 실패했습니다`,
		failureIsHinted: `Error|Required|Password must have 8 characters|Sold out|Veuillez choisir|Pflichtfeld|请输入名称|Введите имя`,
		noFailure: `Saved|Saved with no errors|Checked 12 files: 0 errors, none failed|Errors: 0|This cannot be undone.|No results|
			Draft saved. It is not public yet.|Required fields are marked *|If the upload fails, write to us|No credit card required|
			Keine Fehler|Ошибок нет|没有错误|Terror in the aisles|Mustard|Ошеломительно`,
	} {
		for text := range strings.SplitSeq(texts, "|") {
			if got := failureIn(plainWords(text)); got != want {
				t.Errorf("%q weighs %d, want %d", strings.TrimSpace(text), got, want)
			}
		}
	}
}

func TestMessages(t *testing.T) {
	const shown, passes = "ambiguous/error_shown", "pass/changed"
	click := func() *story { return tell(t, clicks) }
	posted := func() *story { return click().sends(post("1", 200)) }
	cameBack := func(before Summary) *story {
		before.Forms, before.Digest = []string{"f"}, "old"
		return posted().see(Observation{Before: &before, After: &Summary{Forms: []string{"f"}}, Document: &Document{Status: 200}})
	}
	checks := func(expect string) *story {
		return tell(t, `{"action":"click","target":"#b","expect":[`+expect+`]}`, none).reads(ByAction, once)
	}
	taken := Message{Text: "Ada is already taken", Role: "alert"}
	banner := Message{Text: "Could not check for updates", Names: "notice error"}
	filled := func() *story { return tell(t, fills, Reading{Value: "old"}).reads(ByAction, Reading{Value: "new"}) }
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"an alert alone":             {click().shows(Message{Text: "Check your inbox", Role: "alert"}), passes},
		"red alone":                  {posted().shows(Message{Text: "Overdrawn by $20", Red: true, Names: "text-danger"}), passes},
		"a red alert":                {click().shows(Message{Text: "That seat has gone", Role: "alert", Red: true}), shown},
		"named an error":             {click().shows(Message{Text: "Pick a colour", Names: "Form_fieldError__x1"}), shown},
		"a box for errors, reused":   {click().shows(Message{Text: "Saved", Names: "error"}), passes},
		"a deletion told in red":     {posted().shows(Message{Text: "Order deleted", Names: "alert alert-danger"}), passes},
		"a condition for deleting":   {posted().shows(Message{Text: "Only drafts can be deleted", Names: "alert alert-danger"}), shown},
		"plain words":                {posted().shows(Message{Text: "We could not save that", Among: 2}), shown},
		"a hint among content":       {click().shows(Message{Text: "Error handling", Role: "heading", Among: 40}), passes},
		"a title on the form's page": {cameBack(Summary{}).shows(Message{Text: "Roses need water", Role: "heading", Among: 40}), passes},
		"a danger zone":              {click().shows(Message{Text: "Transfer ownership", Names: "error danger", Red: true, Among: 40}), passes},
		"a page that is not found":   {click().shows(Message{Text: "Page not found", Role: "heading", Among: 40}), shown},
		"a question":                 {click().shows(Message{Text: "Members lose access", Names: "alert-danger", Asking: true}), passes},
		"an error with two buttons":  {click().shows(Message{Text: "Something went wrong", Asking: true}), shown},
		"a warning after a write":    {posted().shows(Message{Text: "Somebody was quicker", Names: "alert-warning"}), shown},
		"a warning beside success": {posted().shows(Message{Text: "Your trial ends soon", Names: "alert-warning"},
			Message{Text: "Saved", Role: "status"}), passes},
		"an alert()":             {click().see(Observation{Dialogs: []Dialog{{Type: "alert", Message: "Name is required"}}}), shown},
		"a field turns invalid":  {posted().shows(Message{Text: "Email", Role: "textbox", Invalid: true, Place: "control"}), shown},
		"the form comes back":    {cameBack(Summary{}).shows(Message{Text: "Pick another", Red: true, Place: "field", Among: 30}), shown},
		"a standing banner":      {posted().see(Observation{Before: &Summary{Messages: []string{banner.Text}}}).shows(banner), passes},
		"the same refusal again": {cameBack(Summary{Messages: []string{banner.Text}}).shows(banner), shown},
		"what was typed":         {posted().see(Observation{Before: &Summary{Typed: []string{"Upload failed"}}}).shows(Message{Text: "Filed: Upload failed", Role: "status"}), passes},
		"asked for":              {checks(`{"text":"already taken"}`).shows(taken, banner), "pass/expected"},
		"only mentioned":         {checks(`{"text":"Ada"}`).shows(taken), shown},
		"a fill's hint":          {filled().shows(taken), "pass/expected"},
		"a fill that saves":      {filled().sends(post("1", 200)).shows(taken), shown},
	} {
		if got := c.story.verdict(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// Messages are guesses, so whatever they say they may turn a pass into ambiguous, and nothing else.
func TestMessagesNeverFail(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	coin := func() bool { return random.IntN(2) == 0 }
	for range 300 {
		m := Message{Text: pick("Saved", "Failed to save", "", "错误", "\xff", "Are you sure?"), Role: pick("", "alert", "heading"),
			Names: pick("", "error", "success", "text-danger"), Red: coin(), Invalid: coin(), Asking: coin(), Standing: coin(),
			Place: pick("", "field", "label", "control"), Among: random.IntN(20)}
		if got := tell(t, clicks).sends(post("1", 200)).shows(m).verdict(); got != "pass/changed" && got != "ambiguous/error_shown" {
			t.Fatalf("%+v gave %s", m, got)
		}
	}
}

func TestSignInPages(t *testing.T) {
	const out = "ambiguous/signed_out"
	leads := func(step, from string, subject Subject, to string, before ...Reading) *story {
		s := tell(t, step, before...)
		s.rules.PageURL = "http://a.test" + from
		return s.works(func(w *Work) { w.Navigated = true }).see(Observation{Subject: &subject, URL: "http://a.test" + to})
	}
	form := Observation{Document: &Document{Status: 200, Redirected: true}, After: &Summary{Fields: 2, Passwords: 1}}
	passwords := Observation{Before: &Summary{Fields: 3, Passwords: 2}}
	checksURL := func(part string) *story {
		return leads(`{"action":"click","target":"#b","expect":[{"url":"`+part+`"}]}`, "/", Subject{}, "/admin/login/", Reading{}).
			reads(ByAction, Reading{Value: "http://a.test/admin/login/"})
	}
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"by its address":          {leads(clicks, "/a", Subject{Name: "Delete"}, "/users/sign_in?next=/a"), out},
		"by its route":            {leads(clicks, "/#/a", Subject{Name: "Delete"}, "/#/login"), out},
		"by its form":             {leads(clicks, "/a", Subject{Name: "Delete"}, "/gate").see(form), out},
		"signing out":             {leads(clicks, "/a", Subject{Name: "Abmelden"}, "/login").see(form), "pass/changed"},
		"a link to it":            {leads(clicks, "/a", Subject{Name: "Account", Href: "/login"}, "/login"), "pass/changed"},
		"its second page":         {leads(clicks, "/login", Subject{Name: "Next"}, "/login/key").see(form), "pass/changed"},
		"a path that has auth":    {leads(clicks, "/a", Subject{Name: "Users", Href: "/admin/auth/user/"}, "/login"), out},
		"signing up":              {leads(clicks, "/join", Subject{Name: "Go", Submits: true}, "/login").see(passwords), "pass/changed"},
		"a password form bounces": {leads(clicks, "/users/add/", Subject{Name: "Save", Submits: true}, "/login?next=%2Fusers%2Fadd%2F").see(passwords), out},
		"a page about it":         {leads(clicks, "/a", Subject{Name: "Audit"}, "/login/history"), "pass/changed"},
		"a check names it":        {checksURL("/login"), "pass/expected"},
		"a check only fits it":    {checksURL("/admin/"), out},
		"an open":                 {leads(`{"action":"open","value":"/a"}`, "/", Subject{}, "/login").see(form), "pass/changed"},
	} {
		if got := c.story.verdict(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWorkStillToCome(t *testing.T) {
	const pending = "ambiguous/still_pending"
	read := with(post("g", 0), func(r *Request) { r.Method = "GET" })
	shows := func(changes ...Change) *story {
		for i := range changes {
			changes[i].Visible = true
		}
		return tell(t, clicks).see(Observation{Changes: changes})
	}
	line := func(text string) Change { return Change{Sign: "+", Role: "text", Text: text} }
	timer := func(ms int) func(*Work) { return func(w *Work) { w.TimerMS, w.Live = ms, true } }
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"a disabled button":      {shows(Change{Sign: "~", Role: "button", Disabled: true}).sends(read), pending},
		"a heading and a loader": {shows(line("Reports"), line("Loading")).sends(read), pending},
		"content and a poll":     {shows(line("Reports")).sends(read), "pass/changed"},
		"stuck":                  {shows(line("Saving…")), pending},
		"a state":                {shows(line("Running")), "pass/changed"},
		"a menu":                 {shows(Change{Sign: "+", Role: "menuitem", Text: "Sharing…"}), "pass/changed"},
		"a retry may follow":     {tell(t, saves, none).sends(post("1", 503)).works(timer(8000)), pending},
		"a timer too far off":    {tell(t, saves, none).sends(post("1", 503)).works(timer(300_000)), "fail/page_error"},
		"a refusal is final":     {tell(t, saves, none).sends(post("1", 422)).works(timer(8000)), "fail/page_error"},
	} {
		if got := c.story.verdict(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}

	filled := func() *story { return tell(t, fills, Reading{Value: "old"}).reads(ByAction, Reading{Value: "new"}) }
	live := func(w *Work) { w.Live = true }
	for name, c := range map[string]struct {
		story *story
		want  time.Duration
	}{
		"a debounce":                {filled().works(timer(2500)), longestAwaitedTimer + quietIdle},
		"a debounce that has fired": {filled().works(timer(2500)).sends(post("1", 200)), 0},
		"a far timer":               {filled().works(timer(5000)), 0},
		"an error on a live page":   {tell(t, saves, none).works(live).sends(post("1", 422)), quietRefused},
		"an error message":          {tell(t, saves, none).works(live).shows(Message{Text: "Name is required"}), quietRefused},
		"a near retry":              {tell(t, saves, none).sends(post("1", 503)).works(timer(2000)), untilObserved},
		"a throw beside a write":    {tell(t, saves, none).works(live).sends(post("1", 202)).throws(ByAction), untilObserved},
		"a new page at rest":        {tell(t, saves, none).sends(post("1", 200)).see(Observation{Document: &Document{Status: 200}}), quietIdle},
		"absent from a live page":   {tell(t, removes, once).reads(ByAction, none).works(func(w *Work) { w.Later = true }), quietDrawn},
	} {
		if got := c.story.Wait(c.story.now); got != c.want {
			t.Errorf("%s: waits %v, want %v", name, got, c.want)
		}
	}
}
