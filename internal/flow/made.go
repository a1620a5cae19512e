package flow

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tabproof/verify"
)

// This file finds the values that a task made, such as the number of its new order, and how a
// replay can read its own. All of it is a guess, so the reply names each save and each doubt.

// madeValue is a value that first showed after a write.
type madeValue struct {
	mention
	// event and step are the indexes of the event after which it showed, and of that event's step.
	event, step int
	// save has no Name until a step uses the value.
	save Saved
	// pattern matches the values of its kind.
	pattern string
	// line is the page's line that save reads, if it reads one.
	line string
	// inCell says that the value has a table's cell to itself.
	inCell bool
	// kind is what its address calls it, such as "plant" once the row of a bare 8 has led to /plants/8.
	kind string
}

// see notes what the pages have shown, which is then not new when it shows again.
func (r *recorder) see(e *event) {
	texts := slices.Concat([]string{e.page, e.subject.Name, e.subject.Row}, e.added, e.step.Values)
	if e.step.Action == verify.ActionSelect && e.step.Value != nil {
		texts = append(texts, *e.step.Value)
	}
	text := strings.Join(texts, "\n")
	r.seen += "\n" + text
	r.visited += "\n" + e.url + "\n" + e.after
	for _, m := range slices.Concat(mentionsIn(text), mentionsInAddress(e.url, nil), mentionsInAddress(e.after, nil)) {
		if r.known[m.value] = append(r.known[m.value], m); r.write < 0 {
			r.old[m.value] = append(r.old[m.value], m)
		}
	}
}

func (r *recorder) isNew(m mention) bool {
	return !slices.ContainsFunc(r.known[m.value], m.is) && !r.secret(m.value) &&
		!slices.ContainsFunc(r.made, func(v *madeValue) bool { return v.is(m) })
}

// discover notes the values that event i was the first to show.
func (r *recorder) discover(i int) {
	e := r.events[i]
	if r.makes[i] {
		r.write, r.seenAtWrite = i, len(r.seen)
	}
	if r.write < 0 {
		return
	}
	// "View order" leads to the new record if it came with the write. A menu's link leads where it always did.
	follows := i == r.write+1 && (e.step.Action == verify.ActionWait || e.subject.Name != "" && !holds(r.seen[:r.seenAtWrite], e.subject.Name) &&
		slices.ContainsFunc(r.events[r.write].added, func(line string) bool { return holds(line, e.subject.Name) }))
	ofRecord := slices.ContainsFunc(append(strings.Split(e.subject.Row, " · "), e.subject.Name), func(text string) bool { return r.recordIn(text) != "" })
	if i == r.write || follows || ofRecord {
		r.discoverInAddress(i)
	}
	if e.step.Action != verify.ActionWait {
		r.discoverInPage(i)
	}
}

func (r *recorder) discoverInAddress(i int) {
	e := r.events[i]
	after := e.after
	// A step with no check may pass before the page moves on.
	if next := r.events[min(i+1, len(r.events)-1)]; next != e && next.tab == e.endTab {
		after = next.url
	}
	for _, m := range mentionsInAddress(after, r.typed) {
		if known := slices.IndexFunc(r.made, func(v *madeValue) bool { return v.is(m) }); known >= 0 {
			r.made[known].kind = m.noun
		}
		if !r.isNew(m) || secretWords().MatchString(m.noun) || !isNumber(m.value) && r.wasTyped(m.value) {
			continue
		}
		save := Saved{Read: "url", Matches: r.addressPattern(after, m)}
		// /posts/([^/]+) would match /posts/new while the form is still on its way.
		if before, err := regexp.Compile(save.Matches); err == nil && before.MatchString(e.url) && e.step.Action != verify.ActionWait {
			save.Pick = verify.PickNew
		}
		r.made = append(r.made, &madeValue{mention: m, event: i, step: len(r.steps), save: save, pattern: m.shape(true)})
	}
}

// addressPattern matches m by the parts of the address before it, back to one that is the same in every run.
func (r *recorder) addressPattern(address string, m mention) string {
	start := len(afterOrigin().FindString(address))
	pattern, end := "("+m.shape(true)+")", m.at
	if isNumber(m.value) {
		pattern += `\b`
	}
	for _, span := range slices.Backward(addressPart().FindAllStringIndex(address[start:m.at], -1)) {
		from, to := start+span[0], start+span[1]
		part := address[from:to]
		pattern, end = regexp.QuoteMeta(address[to:end])+pattern, from
		if !r.wasTyped(part) && len(mentionsInAddress("/"+part, r.typed)) == 0 {
			return regexp.QuoteMeta(address[max(0, from-1):to]) + pattern
		}
		pattern = `[^/]+` + pattern
	}
	return `//[^/]+` + regexp.QuoteMeta(address[start:end]) + pattern
}

func (r *recorder) wasTyped(value string) bool {
	return slices.ContainsFunc(r.typed, func(t typedValue) bool { return holds(t.value, value) })
}

// lateLines returns what the steps after event i saw of its page, which may have been drawn after its verdict.
func (r *recorder) lateLines(i int) (lines []string) {
	for j, e := range r.events[i:] {
		if j > 0 {
			lines = append(lines, e.subject.Name, strings.ReplaceAll(e.subject.Row, " · ", "\n"))
		}
		if j > 0 && (r.makes[i+j] || e.step.Action != verify.ActionWait && !e.types()) {
			break
		}
		for _, c := range e.step.Expect {
			if text := cmp.Or(c.Text, c.Contains, c.Eq); text != nil && c.Stored == "" && cmp.Or(c.Read, "text") == "text" {
				lines = append(lines, *text)
			}
		}
	}
	return lines
}

func (r *recorder) discoverInPage(i int) {
	e := r.events[i]
	extra := e.added
	if i == r.write {
		extra = slices.Concat(extra, r.lateLines(i))
	}
	text := e.page
	for _, line := range extra {
		if !strings.Contains(text, line) {
			text += "\n" + line
		}
	}
	var found []*madeValue
	// A page of a thousand numbers has a few patterns, each of which is run once.
	rivals := map[Saved][]string{}
	for _, m := range mentionsIn(text) {
		if !r.isNew(m) || m.distinct() && r.wasTyped(m.value) {
			continue
		}
		v := r.readFromPage(text, m)
		if v == nil {
			continue
		}
		key := v.save
		if _, ok := rivals[key]; !ok {
			rivals[key] = r.newMatches(text, v)
		}
		if v.event, v.step = i, len(r.steps); r.settle(v, rivals[key]) {
			found = append(found, v)
		}
	}
	// Of the places that show one value, the surest is read: by the record's name, or else in a message.
	rank := func(v *madeValue) int {
		return 4*count(v.save.Pick == verify.PickHighest) + 2*count(!v.byName()) + count(!madeWords().MatchString(v.line))
	}
	slices.SortStableFunc(found, func(a, b *madeValue) int { return rank(a) - rank(b) })
	r.made = append(r.made, found...)
}

// byName reports whether the save finds the value by the name of its record.
func (v *madeValue) byName() bool { return len(names(v.save.Of+v.save.Matches)) > 0 }

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// newMatches lists the values that v's save matches in text, and that no page showed before.
func (r *recorder) newMatches(text string, v *madeValue) (values []string) {
	pattern, err := regexp.Compile(substitute(v.save.Matches, inPattern, r.recorded))
	if err != nil {
		return nil
	}
	texts := []string{strings.Join(strings.Fields(text), " ")}
	if v.inCell {
		if len(names(v.save.Of)) > 0 {
			text = v.line
		}
		texts = strings.FieldsFunc(text, func(r rune) bool { return r == '\t' || r == '\n' })
	}
	for _, text := range texts {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			if !slices.Contains(values, match[1]) && r.isNew(mention{value: match[1], noun: v.noun}) {
				values = append(values, match[1])
			}
		}
	}
	return values
}

// settle reports whether v is the task's own among its rivals, and says how a replay picks its own.
func (r *recorder) settle(v *madeValue, rivals []string) bool {
	e, write := r.events[v.event], r.events[r.write]
	told := v.event == r.write && madeWords().MatchString(v.line)
	samePage := v.event == r.write && verify.ShortURL(e.url, false) == verify.ShortURL(e.after, false)
	v.likely, v.save.Pick = v.likely || told, verify.PickNew
	switch {
	case !slices.Contains(rivals, v.value):
		return false
	case len(rivals) > 1 && samePage:
		// A list that a script draws may have been empty when the page was last read, so that its old
		// records seem new. The step's own is among its changes, or came only after its verdict.
		came := slices.DeleteFunc(slices.Clone(rivals), func(value string) bool {
			return holds(e.page, value) && !holds(strings.Join(e.added, "\n"), value)
		})
		return slices.Equal(came, []string{v.value})
	case v.byName() || told || samePage:
		return len(rivals) == 1
	// A list that a later step opened may be of anything.
	case v.event != r.write && !r.isAbout(write, v):
		return false
	case verify.Highest([]string{v.value}) == "":
		return len(rivals) == 1
	}
	v.save.Pick = verify.PickHighest
	// After a write to /orders/5, the newest order of the list is not the task's.
	edits := len(mentionsInAddress(write.url, nil)) > 0
	return verify.Highest(rivals) == v.value && (len(rivals) == 1 || !edits)
}

// isAbout reports whether the write was about records of v's kind.
func (r *recorder) isAbout(write *event, v *madeValue) bool {
	about := strings.ToLower(strings.Join(slices.Concat(write.writes, write.added, []string{write.url, write.subject.Name}), " "))
	if len(v.noun) > 2 && strings.Contains(about, v.noun) {
		return true
	}
	_, path, _ := SplitAddress(r.events[v.event].after)
	parts := segments(path)
	return len(parts) > 0 && strings.Contains(about, singular(strings.ToLower(parts[len(parts)-1])))
}

// madeAt finds the made value that stands at text[at].
func (r *recorder) madeAt(text string, at int, p place) *madeValue {
	isAddress := p.address
	for _, v := range r.made {
		if !standsAt(text, at, v.value) {
			continue
		}
		before := nearEnd(text[:at])
		isMeasure := !isAddress && isNumber(v.value) && measureBefore().MatchString(before)
		// With no word before it, the 8 of role=row[name="8"], of [action$="/8/ship"] or of an option's value still names a record.
		isName := (p.use == inTarget || p.option) && (opensName().MatchString(before) && closesName().MatchString(text[at+len(v.value):]) ||
			strings.HasSuffix(before, "/") && opensName().MatchString(strings.TrimSuffix(before, "/")))
		here := mention{value: v.value, noun: nounBefore(before, isAddress), likely: isAddress}
		if (v.is(here) || v.kind != "" && v.kind == here.noun || isName && (v.likely || v.noun == "#")) && !isMeasure && (!isAddress || pastHost().MatchString(text[:at])) && !positionEnds().MatchString(before) {
			return v
		}
	}
	return nil
}

var positionEnds = lazily(`nth(=|-[a-z-]+\()$`)

// use returns the ${NAME} of a made value, and names it at its first use.
func (r *recorder) use(v *madeValue) string {
	if v.save.Name == "" {
		noun := identifier(v.noun)
		if slices.Contains([]string{"", "ID", "NO", "NR", "NUMBER"}, noun) || secretWords().MatchString(noun) {
			noun = "NEW"
		}
		v.save.Name = r.freeName(noun+"_ID", func(string) bool { return false })
	}
	return "${" + v.save.Name + "}"
}

// recorded returns the value that a name had while the task was recorded.
func (r *recorder) recorded(name string) (value, bool) {
	for _, t := range r.typed {
		if t.name == name {
			return plain(strings.TrimSpace(t.value)), true
		}
	}
	return nil, false
}

// addSaves gives each step the saves of the values that later steps use, and says what it did.
func (r *recorder) addSaves() {
	for _, v := range r.made {
		if v.save.Name == "" {
			continue
		}
		s := &r.steps[v.step]
		s.Save = append(s.Save, v.save)
		note := fmt.Sprintf("step %d: %.40s was new, so each run saves its own as ${%s}", v.step+1, v.value, v.save.Name)
		if v.save.Pick == verify.PickHighest {
			note += ", by taking the highest on the page, which may be another's if two make one at once"
		}
		r.notes = append(r.notes, note)
	}
}
