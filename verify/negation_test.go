package verify

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// marked reads a passage in which brackets mark the words of the check.
func marked(passage string) (words string, o Occurrence) {
	before, rest, _ := strings.Cut(passage, "[")
	words, after, _ := strings.Cut(rest, "]")
	return words, Occurrence{Before: before, After: after}
}

//nolint:misspell // The words are not all English.
func TestNegations(t *testing.T) {
	for passage := range strings.SplitSeq(`Changes not [saved]|Your note couldn't be [saved].|It was never [sent]|Failed to [save]|No changes [saved]|`+
		`No Changes [Saved]|NOT [SAVED]|No [changes saved]|None of the files were [uploaded]|Nothing was [deleted]|0 rows [updated]|Not yet [paid]|`+
		`We were unable to [send] it|It has not been [added to your cart]|Payment was not completed [successfully]|You are no longer [subscribed]|`+
		`Closed without [saving]|Last [saved]: never|un[saved]|non-[active]|The file can't be [opened]|No new items have been [added]|`+
		`Nicht [gespeichert]|Konnte nicht [gespeichert] werden|Keine Änderungen [gespeichert]|Fehler beim [Speichern]|Noch nicht erfolgreich [gesendet]|`+
		`Le document n'a pas été [enregistré]|Impossible d'[enregistrer]|Il n'a pas pu être [envoyé]|Aucune modification [enregistrée]|Non [payé]|`+
		`No se ha [guardado]|No se pudo [guardar]|Error al [guardar]|Pedido no [enviado]|Não foi [salvo]|Não foi possível [salvar]|`+
		`Non è stato [salvato]|Impossibile [salvare]|Nessuna modifica [salvata]|Не [сохранено]|Не удалось [сохранить]|Файл не был [загружен]|`+
		`支付未[成功]，余额不足|没有保存[成功]|无法[保存]|[保存]失败|尚未[付款]|未能成功[提交]|[保存]されていません|[保存]できませんでした|[送信]に失敗しました|未[保存]|`+
		`[保存され]ませんでした|[저장]되지 않았습니다|[저장]할 수 없습니다|[저장]에 실패했습니다|[저장] 안 됨|미[완료]`, "|") {
		if words, o := marked(passage); negationOf(words, o) == "" {
			t.Errorf("%s is not taken for a negation", passage)
		}
	}
}

func TestWhatOnlyLooksLikeANegation(t *testing.T) {
	for passage := range strings.SplitSeq(`[Order 17] is not shipped|Draft [saved]. It is not public yet.|It is not public, but [saved]|No problem, [saved]|`+
		`No problem [saved]|Not now. [Saved] for later|Changes [not saved]|Il n'a [pas été enregistré]|No errors and [saved]|No comments on [Order 17]|`+
		`No reviews [Blue teapot]|Invoice No [17]|Invoice No. [17]|Don't forget to [save]|Not only [saved] but sent|1 failed [3 passed]|Error [404]|`+
		`Issues 0 [Wiki]|Version 1.0 was [released]|10 rows [updated]|Could not find [Order 17]|[Saved] with no errors|[Build 12] failed|`+
		`If you did not ask for it we have [sent] a link|No errors - [saved]|Notes [saved]|Signed in [as Ada]|[Saved]: no changes since|This is not the [Dashboard]|`+
		`[Gespeichert], nicht veröffentlicht|Kein Problem, [gespeichert]|[Заказ 17] не отправлен|Нет ошибок, [сохранено]|`+
		`[订单17]未发货|未读消息删除[成功]|不动产登记[成功]|没有问题，[已保存]|[注文17]は発送されていません|[保存]しました|[주문 17]은 배송되지 않았습니다|[저장]되었습니다`, "|") {
		if words, o := marked(passage); negationOf(words, o) != "" {
			t.Errorf("%s is taken for a negation, by %q", passage, negationOf(words, o))
		}
	}
	if word := negationOf("carrinho", Occurrence{Before: "Adicionado no ", Lang: "pt"}); word != "" {
		t.Errorf("the Portuguese for \"in the\" is taken for a negation")
	}
}

func TestANegationEndsWithItsSentence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, words := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "words")
		negationOf(words, Occurrence{Before: before, After: before})
		if word := negationOf(words, Occurrence{Before: before + " not. "}); word != "" {
			t.Errorf("negated by %q", word)
		}
	})
}

// showing is a reading with an occurrence in each passage. A passage may begin with its place, as in "dialog>[Noor]".
func showing(passages ...string) Reading {
	r := Reading{Count: len(passages)}
	for _, passage := range passages {
		place, text, placed := strings.Cut(passage, ">")
		if !placed {
			place, text = "", passage
		}
		_, o := marked(text)
		o.Place = place
		r.Found = append(r.Found, o)
	}
	return r
}

func TestOccurrences(t *testing.T) {
	const (
		menu, yes, no = "navigation>[Saved] searches", "[Saved]", "Not [Saved]"
		contains      = `{"action":"click","target":"#b","expect":[{"of":"#o","contains":"saved"}]}`
	)
	from := func(passages ...string) *story { return tell(t, saves, showing(passages...)) }
	then := func(s *story, samples ...[]string) *story {
		for _, passages := range samples {
			s.reads(ByAction, showing(passages...))
		}
		return s
	}
	goes := func(s *story, url string) *story {
		s.work.Navigated = true
		return s.see(Observation{URL: url})
	}
	type page = []string
	editor := Reading{Editable: []Occurrence{{}}}
	waits := Plan{}
	if err := waits.AddChecks([]Check{{Text: new("Saved")}}); err != nil {
		t.Fatal(err)
	}
	expects := (&story{Trial: NewTrial(&waits, Rules{})}).reads(Unknown, showing(no))
	if expects.Wait(expects.now) == 0 {
		t.Error("browser_expect does not wait for a negation to go")
	}
	for name, c := range map[string]struct {
		story *story
		want  string
	}{
		"negated":                   {then(from(), page{no}), "ambiguous/negated"},
		"negated, to an expect":     {expects, "ambiguous/negated"},
		"negated beside an old one": {then(from(menu), page{menu, no}), "ambiguous/negated"},
		"and then tidied away":      {then(from(menu), page{menu, no}, page{menu}), "ambiguous/negated"},
		"negated in the end":        {then(from(menu), page{menu, yes}, page{menu, no}), "ambiguous/negated"},
		"a negated toast": {then(from(), page{no}).after(600).see(Observation{Sample: &Sample{Readings: []Reading{none}, Cause: ByAction, TimerMS: 600}}),
			"ambiguous/negated"},
		"the negation goes":         {then(from(no), page{yes}), "pass/expected"},
		"negated for a moment":      {then(from(), page{no}, page{yes}), "pass/expected"},
		"new beside an old denial":  {then(from(no), page{no, yes}), "pass/expected"},
		"a later remark":            {then(from(), page{yes}, page{yes, no}), "pass/expected"},
		"contains, negated":         {tell(t, contains, none).reads(ByAction, Reading{Value: "1 unsaved change"}), "ambiguous/negated"},
		"contains, in another cell": {tell(t, contains, none).reads(ByAction, Reading{Value: "no\tsaved"}), "pass/expected"},
		"contains, no longer":       {tell(t, contains, Reading{Value: "not saved"}).reads(ByAction, Reading{Value: "saved"}), "pass/expected"},

		"moved":                  {then(from("dialog>[Saved]"), page{"item>[Saved]"}), "pass/expected"},
		"moved, by way of both":  {then(from("dialog>[Saved]"), page{"dialog>[Saved]", "item>[Saved]"}, page{"item>[Saved]"}), "pass/expected"},
		"moved back":             {then(from("dialog>[Saved]"), page{"item>[Saved]"}, page{"dialog>[Saved]"}), "ambiguous/already_true"},
		"moved by the page":      {from("dialog>[Saved]").reads(Background, showing("item>[Saved]")), "ambiguous/already_true"},
		"moved into a complaint": {then(from("dialog>[Saved]"), page{"notice>Could not add [Saved]"}), "ambiguous/already_true"},
		"drawn again":            {then(from("item>[Saved] at 9"), page{"item>[Saved] at 10"}), "ambiguous/already_true"},
		"added and taken back":   {then(from(menu), page{menu, yes}, page{menu}), "ambiguous/already_true"},
		"gone and back":          {then(from(yes), page{}, page{yes}), "pass/expected"},
		"loaded again":           {then(goes(from(yes), ""), page{}, page{yes}), "ambiguous/already_true"},
		"loaded with one more":   {then(goes(from(menu), ""), page{}, page{menu, yes}), "pass/expected"},

		"typed into an editor":   {from().reads(ByAction, editor).changes(true), "ambiguous/unexpected_change"},
		"an editor on a page":    {goes(from(), "/edit").reads(ByAction, editor), "pass/expected"},
		"an editor on a route":   {goes(from().reads(ByAction, editor), "/edit"), "pass/expected"},
		"a form that comes back": {goes(tell(t, saves, editor), "/notes").reads(ByAction, editor), "ambiguous/unexpected_change"},
	} {
		if r := c.story.Judge(c.story.after(2000).now); string(r.Verdict)+"/"+r.Reason != c.want {
			t.Errorf("%s: got %s/%s, want %s", name, r.Verdict, r.Reason, c.want)
		}
	}
}
