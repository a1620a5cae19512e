package verify

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// This file tells a text from its negation. A negation must govern the very words of
// the check: "Order 17 is not shipped" negates "shipped", and not "Order 17".

// The lists hold English, French, German, Spanish, Portuguese, Italian and Russian, a line each.
//
//nolint:misspell // The words are not all English.
var (
	// negators govern what follows them, with only links between: "could not be saved".
	negators = wordSet(`not never cannot unable without nor neither
		ne n pas jamais non sans ni impossible
		nicht nie niemals ohne weder
		no nunca sin imposible tampoco
		não nao sem nem impossível
		mai senza né impossibile
		не ни нет без никогда невозможно нельзя`)
	// failures do so only through a link: "failed to save", but not "1 failed 3 passed".
	failures = wordSet(`failed fails failure error refused
		échec erreur
		fehler
		fallo
		falha erro
		errore`)
	// quantifiers may have a subject between: "No changes were saved".
	quantifiers = wordSet(`no none nothing nobody zero 0
		aucun aucune rien
		kein keine keinen keiner keines nichts
		ningún ninguna ninguno nada
		nenhum nenhuma
		nessun nessuna nessuno niente nulla
		нет ничего`)
	// links are auxiliaries, pronouns and adverbs that say nothing of their own.
	links = wordSet(`be been being is are was were has have had get got yet to able possible longer a an fully currently actually all
		être été est sont ont pu peut peuvent plus encore de d l s se y
		mehr noch ganz vollständig beim zu
		ha han he sido fue fueron es está están ser pudo puede pueden podido posible al ya
		foi foram é pôde pode podem possível ao
		è sono stato stata stati state essere può possibile ancora più nel si
		был была было были быть будет может могут удалось удаётся удается получилось ещё еще`)
	// manners are links too. A check of one is negated with its verb: "successfully" in "not saved successfully".
	manners = wordSet(`successfully correctly properly
		correctement avec
		erfolgreich korrekt
		correctamente exitosamente con
		corretamente com
		correttamente
		успешно`)
	// breaks end a quantifier's subject: "No comments on Order 17", "No errors and saved".
	breaks = wordSet(`and but or so because if when while since then that which for on in at by with from about as to problem problems worries
		et mais ou donc pour sur dans par problème
		und aber oder für auf im mit zu bei
		pero o para por en problema
		e mas em na
		ma per su
		и но а или для на в по с у проблем`)
)

const (
	// maxSubject is how many words may stand between a quantifier and its verb, links aside.
	maxSubject = 3
	// chineseNot and the two below are for scripts with no spaces to find words by.
	chineseNot  = `未|没有?|沒有?|无法|無法|不|非|无|無`
	japaneseNot = `ません|ない|なかった`
	koreanNot   = `지 ?(?:않|못)|수 없|안 ?[됨됐돼되]|못 ?[했함]|실패|불가`
)

var (
	// clauseEnd leaves the marks inside "1.0" and "10:00" alone.
	clauseEnd = lazily(`[.,:](?:\s|$)|[;!?()\[\]|•·—–。，、；：！？（）]|\s[-/]\s`)
	word      = lazily(`\d+(?:[.,:]\d+)+|[\p{L}\p{M}\p{N}]+`)

	// Each of these has the negation as its first group that matches.
	negatedBefore = lazily(`(` + chineseNot + `)(?:能|被|会|會|可以?|曾|予|再|成功|完全|正确|正確)*$` +
		`|(?:^|\s)(안|못) ?$` +
		// A prefix: contains finds "saved" in "unsaved".
		`|(?:^|[^\p{L}])(un-?|non-?|in|im|dis|dés?|des?|не|[비미불무])$`)
	negatedAfter = lazily(`^(失败|失敗|不成功|未成功|未完成|不了|不可|出错|出錯)` +
		`|^[はがにをも]?(?:完了|成功)?(?:され|し|でき|出来|られ)?(?:てい|て|ており)?(` + japaneseNot + `)` +
		`|^(されず|できず|せず|[にが]失敗)` +
		`|^[이가을를은는에]? ?(?:되어 있|[되하할될])? ?(` + koreanNot + `)` +
		// A label with its answer: "Paid: no".
		`|^ ?[:：] ?(no|never|false|non|jamais|nein|nie|nunca|não|mai|нет|никогда|否|いいえ|아니요) ?(?:$|[.,;)])`)
	// In 没有保存成功 the verb stands between the negation and its result. 未读 and 未来 are words of their own.
	negatedResult = lazily(`(未能|没有?|沒有?|无法|無法|不能|未)[^\P{Han}读讀来來]\p{Han}{0,2}$`)
	unspacedNot   = lazily(`未|没|沒|无法|無法|不能|失败|失敗|` + japaneseNot + `|` + koreanNot)
)

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(list) {
		set[w] = true
	}
	return set
}

var expandNot = strings.NewReplacer("n't", " not", "N'T", " NOT").Replace

func wordsOf(text string) []string { return word.FindAllString(expandNot(text), -1) }

// holdsNegation reports whether text has a word of negation or failure anywhere.
func holdsNegation(text string) bool {
	return unspacedNot.MatchString(text) || slices.ContainsFunc(wordsOf(strings.ToLower(text)), func(w string) bool {
		return negators[w] || failures[w] || quantifiers[w]
	})
}

// negationOf returns the word that negates an occurrence of words, or "" if none does.
// Words that hold a negation themselves, such as "pas été enregistré", ask for it.
func negationOf(words string, o Occurrence) string {
	if o.Before == "" && o.After == "" || holdsNegation(words) {
		return ""
	}
	found := slices.Concat(groups(negatedBefore, strings.ToLower(o.Before)), groups(negatedAfter, strings.ToLower(o.After)))
	if strings.HasPrefix(words, "成功") || strings.HasPrefix(words, "完成") {
		found = append(found, groups(negatedResult, o.Before)...)
	}
	if i := slices.IndexFunc(found, func(group string) bool { return group != "" }); i >= 0 {
		return found[i]
	}
	clauses := clauseEnd.Split(o.Before, -1)
	return governor(wordsOf(clauses[len(clauses)-1]), words, o.Lang)
}

func groups(pattern lazyRegexp, text string) []string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1:]
	}
	return nil
}

// governor walks back through clause, which leads up to words, to the negation that governs them.
func governor(clause []string, words, lang string) string {
	own := wordsOf(strings.ToLower(words))
	if len(own) == 0 || len(clause) == 0 {
		return ""
	}
	capital := func(s string) bool { r, _ := utf8.DecodeRuneInString(s); return unicode.IsUpper(r) }
	numeric := unicode.IsDigit([]rune(own[0])[0])
	// A capital after a small letter begins a name or another label: "No reviews Blue teapot".
	name := numeric || capital(words) && !capital(clause[len(clause)-1])
	others, verbs, broken := 0, 0, false
	if manners[own[0]] {
		verbs = 1
	}
	for i, written := range slices.Backward(clause) {
		w, adjacent := strings.ToLower(written), i == len(clause)-1
		switch {
		case w == "no" && (lang == "pt" || numeric && adjacent): // "Salvo no servidor", "Invoice No 17"
			return ""
		case negators[w] && others <= verbs,
			failures[w] && others == 0 && !adjacent,
			// A bare 0 may be a badge, as in "Issues 0 Wiki".
			quantifiers[w] && !broken && (adjacent && w != "0" || !adjacent && !name):
			return written
		case !links[w] && !manners[w] && w != "of" && w != "the" || w == "the" && others == 0:
			others++
		}
		if broken = broken || breaks[w]; others > maxSubject {
			break
		}
	}
	return ""
}

// denied returns the negation under which alone the text occurs, or "" if some occurrence stands free of any.
// Of a reading with no history, ask c.tally(r).denied().
func (t tally) denied() string {
	if t.plain > 0 {
		return ""
	}
	return t.negation
}

// negation returns the first check that is met only under a negation, and the word of that. An
// occurrence from before the action does not help: "Saved searches" in a menu, beside a new "Not Saved".
func (t *Trial) negation() (c check, word string) {
	for i, h := range t.courses {
		c = t.plan.checks[i]
		if word = h.met.denied(); word != "" {
			return c, word
		}
		if h.denial != "" && !h.moved && !h.met.gained(h.initial) {
			return c, h.denial
		}
	}
	return check{}, ""
}

// negated reports whether a check is met only under a negation of its words.
func (t *Trial) negated() bool {
	_, word := t.negation()
	return word != ""
}

// negatedHint names the negation alone. The text around it is respelt, so a secret in it could escape its mask.
func (t *Trial) negatedHint() string {
	c, word := t.negation()
	return fmt.Sprintf("%s is met only under %q. %s", Clip(t.redact.Secrets(c.label), maxActual), t.redact.Secrets(word), hints[Negated])
}
