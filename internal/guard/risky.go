package guard

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"tabproof/internal/step"
	"tabproof/verify"
)

// riskyWords match whole words, whatever their case and accents.
var riskyWords = foldAll(
	// English
	"delete, remove, discard, erase, destroy, purge, wipe, trash, uninstall, terminate, revoke, deactivate, unsubscribe, " +
		"pay, buy, checkout, purchase, donate, transfer, withdraw, refund, place order, place your order, place my order, order now, " +
		"confirm order, complete order, submit order, confirm payment, make payment, submit payment, complete payment, " +
		"send, resend, publish, deploy, sign out, signout, sign off, log out, logout, log off, logoff, " +
		"close account, close my account, cancel account, cancel order, cancel subscription, cancel my subscription, " +
		"cancel plan, factory reset, reset account, reset all, clear all data, " +
		// French
		"supprimer, supprimez, suppression, effacer, effacez, retirer, détruire, vider, résilier, révoquer, désactiver le compte, " +
		"désinscrire, désabonner, payer, payez, acheter, achetez, commander, passer la commande, valider la commande, " +
		"confirmer la commande, annuler la commande, confirmer le paiement, valider le paiement, virement, transférer, " +
		"envoyer, envoyez, renvoyer, publier, déconnexion, déconnecter, déconnectez, " +
		// German
		"löschen, entfernen, bezahlen, kaufen, bestellen, überweisen, senden, absenden, abschicken, abmelden, ausloggen, kündigen, " +
		// Spanish, Portuguese and Italian
		"eliminar, borrar, pagar, comprar, enviar, transferir, cerrar sesión, excluir, apagar, remover, sair, " +
		"elimina, rimuovi, paga, acquista, invia, esci")

// riskyParts match anywhere, since these scripts put no space between words.
var riskyParts = foldAll(
	// Chinese, simplified and traditional
	"删除, 刪除, 移除, 清空, 销毁, 銷毀, 支付, 付款, 结算, 結帳, 购买, 購買, 下单, 下單, 提交订单, 提交訂單, 确认订单, 確認訂單, " +
		"取消订单, 取消訂單, 转账, 轉帳, 轉賬, 提现, 提現, 退款, 退订, 退訂, 发送, 發送, 傳送, 发布, 發布, 發佈, " +
		"退出, 登出, 注销, 註銷, " +
		// Japanese and Korean
		"削除, 支払, 購入, 送信, 送金, 退会, ログアウト, サインアウト, 삭제, 결제, 구매, 전송, 보내기, 로그아웃")

func foldAll(list string) []string {
	words := strings.Split(list, ", ")
	for i, word := range words {
		words[i] = fold(word)
	}
	return words
}

// fold gives lower-case words without accents, one space apart. It splits
// camel case, for a control that is named only by an identifier.
func fold(name string) string {
	var b strings.Builder
	var last rune
	for _, r := range norm.NFKD.String(name) {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
			continue
		case !unicode.IsLetter(r):
			r = ' '
		case unicode.IsUpper(r) && unicode.IsLower(last), unicode.Is(unicode.Latin, r) != unicode.Is(unicode.Latin, last):
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.Join(strings.Fields(b.String()), " ")
}

// Risky reports whether a control's name says that it deletes, pays, sends,
// signs out or the like.
func Risky(name string) bool {
	if strings.Contains(name, "🗑") {
		return true
	}
	folded := fold(name)
	// Chinese buttons often space out two characters: "删 除".
	spaced, joined := " "+folded+" ", strings.ReplaceAll(folded, " ", "")
	return slices.ContainsFunc(riskyWords, func(word string) bool { return strings.Contains(spaced, " "+word+" ") }) ||
		slices.ContainsFunc(riskyParts, func(part string) bool { return strings.Contains(joined, part) })
}

// Risky implements step.Guard.
func (*Guard) Risky(name string) bool { return Risky(name) }

// NeedsApproval reports whether a person must approve the step first.
func (g *Guard) NeedsApproval(plan *verify.Plan, subject step.Subject) bool {
	return !plan.OnlyWaits() && (g.confirm == "always" || g.confirm == "risky" && riskyStep(plan, subject))
}

// ScriptNeedsApproval implements step.Guard. A js: read can do whatever a click can, and a fetch: is a GET.
func (g *Guard) ScriptNeedsApproval(kind string) bool {
	return g.confirm == "always" || g.confirm == "risky" && kind == "js"
}

func riskyStep(plan *verify.Plan, subject step.Subject) bool {
	traits := plan.Traits()
	unknown := !traits.InBrowser && !traits.OnDesktop
	return unknown || subject.Submits ||
		activates(plan, subject) && (subject.Foreign != "" || Risky(subject.Name) || Risky(subject.Alias)) ||
		plan.Action == verify.ActionSelect && Risky(plan.Value)
}

// activates reports whether the action would set off the control. Enter and Space
// set off a focused button, so press and type can. In a text field only Enter
// counts: a click or a space in <input aria-label="Send a message"> sends nothing.
func activates(plan *verify.Plan, subject step.Subject) bool {
	field := slices.Contains([]string{"textbox", "searchbox", "spinbutton"}, subject.Role)
	switch plan.Action {
	case verify.ActionPress:
		return plan.Chord.Key == "Enter" || plan.Chord.Key == " " && !field
	case verify.ActionType:
		return strings.ContainsAny(plan.Value, "\r\n") || strings.Contains(plan.Value, " ") && !field
	}
	// An upload clicks its target, unless that is the file input, to have it open the file chooser.
	clicks := plan.Traits().Activates || plan.Action == verify.ActionUpload && subject.Role != "file"
	return clicks && !field || plan.Traits().Presses && subject.Foreign != ""
}
