package verify

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// This file holds the words by which pages say that something failed, worked or is under way, in
// English, French, German, Spanish, Portuguese, Italian, Russian, Chinese, Japanese and Korean.

// plainWords gives lower-case words with no accents or punctuation, with a space on each side of every word.
func plainWords(text string) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '’':
			return '\''
		case unicode.In(r, unicode.Letter, unicode.Digit):
			return unicode.ToLower(r)
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return ' '
	}, withoutAccents(text))
	return " " + strings.Join(strings.Fields(plain), " ") + " "
}

func withoutAccents(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36f { // Japanese voicing marks lie elsewhere, and must stay.
			return -1
		}
		return r
	}, norm.NFD.String(text)))
}

// harmless are the phrases that only sound like a failure. They are struck out before the others are looked for.
//
//nolint:misspell // The words are not all English.
var harmless = phrases(`(0|no|zero|without|none|nothing)( \S+)? (errors?|fail*|problems?|issues?|warnings?|conflicts?|invalid|rejected)( (occurred|found))?,
(errors?|fail*|invalid|rejected) 0, error free, (can't|cannot|can not|not be able to) (be )?(undo*|revers*|recover*|restor*),
required fields are marked, (indicates?|denotes?) (a )?required, no (\S+ ){0,3}required, not required,
if (\S+ ){1,6}(fail*|errors?|try again|wrong|not \S+), (errors?|issues?|problems?|conflicts?) (\S+ ){0,2}(fixed|resolved|cleared|dismissed),
(0|aucune?|sans) (erreurs?|échecs?|problèmes?), ne (peut|pourra) (pas )?être annulée?, (0|keine?|ohne) (fehler|probleme?), fehlerfrei,
nicht (mehr )?rückgängig, (0|sin|ningún) (error*|problemas?), no se (puede|podrá) deshacer, (0|sem|nenhum) (erros?|falhas?),
não (pode|poderá) ser desfeit*, (0|senza|nessun) error*, non può essere annullat*, (0|без|нет) ошиб*, ошибок (нет|0|не \S+),
(нельзя|невозможно) (будет )?(отменить|восстановить)`,
	`(没有|沒有|无|無| 0 ?个| 0 ?個)(发现)?(错误|錯誤|失败|失敗|异常), (失败|失敗|错误) ?0 , (不可|无法|無法|不能)(撤销|撤銷|恢复|恢復|復原), エラー(は|が)?(ありません|なし), (取り消せ|戻せ)ません, 오류(가)? 없, 되돌릴 수 없`)

// failureStated are the phrases that say by themselves that something did not work.
//
//nolint:misspell // The words are not all English.
var failureStated = phrases(`went wrong, (could not|couldn't|unable to|failed to|fails to|not able to|wasn't able to|weren't able to) \S+,
(cannot|can't|can not) (be )?(\S+ed|save|send|connect|create|delete|update|load|process|find|reach|blank|empty|sent|found),
(not|wasn't|weren't|hasn't|haven't|isn't)( be| been)? (saved|sent|created|updated|deleted|submitted|applied|added|processed|accepted|stored|uploaded|placed|found|allowed|permitted|authori[sz]ed|valid|recogni[sz]ed|supported),
(did not|didn't) (work|save|go through|succeed|match), (do not|don't|does not|doesn't) (match|exist|have (the )?(permission|access)),
nothing was (saved|changed|sent), 0 (\S+ )?(created|imported|added|saved|sent) (0 \S+ ){0,3}[1-9]\d{0,5} (\S+ )?(skipped|ignored|rejected), (\S+ )(has |have )?failed, (unexpected|unknown|internal|server|network|fatal|validation|database) error,
(into|encountered|hit|got|had|with|caused|returned|threw|to|of) an error, an error (\S+ )?(happened|has|was),
errors? (\S+ )?(occurred|while|saving|loading|sending|creating|updating|deleting|prohibited|prevented), [1-9]\d{0,3} errors?,
there (was|is|were|are) (a |an |some )?(problems?|errors?), (correct|fix) the (\S+ )?(errors?|problems?), try again, oops, whoops, uh oh, sorry, unfortunately,
(name|username|email|handle|slot|seat) taken, (is|are|was) (required|invalid|incorrect|missing|taken|too \S+|declined|rejected|denied|refused|unavailable|locked), (invalid|incorrect|wrong) \S+,
(enter|provide|select|choose) a (valid|correct), already (exists?|taken|in use|been taken|used|registered|booked), (access|permission|payment|card|request) (denied|declined|rejected|refused),
forbidden, unauthori[sz]ed, unsuccessful*, (has|have|session|token|link|code) expired, timed out, too many \S+, insufficient \S+, (limit|quota) (\S+ )?(exceeded|reached), (reached|exceeded|hit) (the|your) (\S+ ){0,2}(limit|quota|maximum),
no longer (available|exists|valid), (connection|network) (\S+ )?(lost|refused), service unavailable, bad (request|gateway), traceback, \S{2,}(error|exception) \S+,
une erreur, (a|ont) échoué, échec*, impossible (de|d'*), n'(a|ont|avons) pas (pu|été), réessay*, est (obligatoire|requise?|invalide|incorrecte?), (non|pas) valides?, existe déjà, déjà (utilisée?|prise?), introuvable, refusée?, a expiré, désolée?,
fehlgeschlagen, (ein )?fehler (ist |beim |bei )\S+, konnten? (\S+ ){0,5}nicht, nicht (gespeichert|gefunden|möglich|erlaubt|gesendet|gültig), ungültig*, ist (ein )?(erforderlich|pflichtfeld|falsch), bereits (vergeben|verwendet|vorhanden), existiert bereits, (erneut|noch einmal) versuchen, versuchen? (sie )?es, verweigert, abgelehnt, abgelaufen, schief ?gelaufen, leider,
(un|ocurrido un) error, error al, no se (pudo|pudieron|ha podido|puede|guardó|ha guardado), ha fallado, falló, (inténtalo|inténtelo|intenta|intente) (de nuevo|nuevamente|otra vez), es (obligatori[oa]|requerid[oa]|incorrect[oa]), no (es )?válid[oa], inválid[oa]s?, ya (existe|está en uso), no encontrad[oa], denegad[oa], rechazad[oa], salió mal, lo sentimos,
um erro, erro ao, não foi (possível|salv[oa]), falhou, falha (ao|na|no), tente novamente, é obrigatóri[oa], já (existe|está em uso), não encontrad[oa], negad[oa], recusad[oa], deu errado,
un errore, errore (durante|nel*), impossibile \S+, non è stato possibile, non (riuscit[oa]|valid[oa]|trovat[oa]|salvat[oa]), fallit[oa], riprova*, è obbligatori[oa], esiste già, già in uso, negato, rifiutat[oa], andato storto,
не удалось, произошла ошибка, ошибка \S+, невозможно \S+, пошло не так, не (сохран*|найден*|отправлен*|совпада*|может быть), неверн*, некорректн*, недопустим*, обязательно для, уже (существует|занят*|используется), (попробуйте|повторите) (снова|ещё|позже|попытку), запрещ[её]н*, отклон[её]н*, отказано, недостаточно \S+, истек*, к сожалению`,
	`失败, 失敗, 出错, 出錯, (发生|發生|系统|系統|网络|網路|服务器|密码|密碼)(了)?(错误|錯誤|异常|異常), 无法, 無法, 未能, 未成功, 不成功, 不能为空, 不能為空, 不正确, 不正確, 已存在, 已被(占用|使用|注册), 不存在, 无效, 無效, 重试, 重試, 稍后再试, (没有|沒有|无|無)(权限|權限), (余额|库存|权限|餘額|庫存)不足, 已过期, 已過期, 抱歉,
エラーが, できません, ませんでした, 正しくありません, 無効な, 必須です, (既|すで)に(存在|使用|登録), 見つかりません, もう一度, 権限がありません, 申し訳,
실패, 오류가, 수 없, 못했, 않았습니다, 올바르지 않, 유효하지 않, 잘못, 필수(입니다| 항목| 입력), 이미 (존재|사용|등록), 다시 시도, 권한이 없, 거부`)

// failureHinted are the words that come in failures, and in much else.
var failureHinted = phrases(`errors?, fail*, (http|status) [45]\d\d, exception, invalid, incorrect, required, must, cannot, can't, can not, won't, denied, declined, rejected, refused, blocked, locked,
expired, unavailable, conflict*, problem, missing, already, duplicate, exceed*, too \S+, at (least|most), sold out, out of stock, (fully booked|is full), offline, timeout, retry, read only,
not (\S+ )?(enough|available|possible|signed|logged), no (permission|access), please (enter|select|choose|fill|provide|check|accept|agree|correct|pick|complete|use|log|sign), needs?, needed, only \S+ (can|may|are),
erreurs?, obligatoires?, requise?, invalides?, incorrecte?s?, doit, doivent, veuillez, déjà, ne peut, indisponible, épuisé, trop \S+,
fehler*, erforderlich, pflichtfeld, muss, müssen, darf, falsch*, bereits, bitte (\S+ ){0,4}(ein|aus|an|eingeben|wählen), nicht verfügbar, gesperrt,
errores, fall[oa]s?, obligatori[oa], requerid[oa], incorrect[oa]s?, debes?, no puedes?, agotad[oa], caducad[oa], demasiado,
erros?, falhas?, obrigatóri[oa], incorret[oa]s?, deve, não pode, indisponível, expirad[oa], error[ei], obbligatori[oa], errat[oa], non (può|puoi|disponibile), scadut[oa],
ошиб*, сбой, обязател*, долж*, нельзя, необходимо, введите, укажите, заполните, выберите, недоступ*, слишком`,
	`错误, 錯誤, 异常, 異常, 必填, 必须, 必須, 不能, 不可, 不足, 不允许, 拒绝, 拒絕, 超时, 超过, 请(输入|选择|填写|先), 請(輸入|選擇|填寫|先), エラー, (おり|いただけ)ません, (入力|選択)してください, 不正, 오류, 에러, 필수, (입력|선택)(해 ?주세요|하세요)`)

// successStated are the phrases that say that something worked.
var successStated = phrases(`success*, thanks?, welcome, done, all set, up to date, signed (in|out), logged (in|out),
saved, sent, created, updated, added, deleted, removed, submitted, published, copied, applied, changed, uploaded, archived, restored, moved, placed, confirmed, completed?, cancell?ed, subscribed, cleared,
succès, merci, (enregistré|envoyé|créé|ajouté|supprimé|modifié)e?s?, erfolgreich, danke, gespeichert, gesendet, erstellt, gelöscht, aktualisiert, hinzugefügt,
éxito, correctamente, gracias, sucesso, obrigad[oa], grazie, (guardad|enviad|cread|criad|eliminad|actualizad|salv|salvat|inviat|creat|eliminat|excluíd)[oa]s?,
успешно, спасибо, (сохран[её]н|отправлен|создан|удал[её]н|добавлен|обновл[её]н)[аоы]?`,
	`成功, 已(保存|儲存|删除|刪除|添加|发送|提交|更新), 完成, しました, されました, 完了, 성공, 완료, 되었습니다`)

// unmetCondition are the words that make "deleted" no report of success: "Only drafts can be deleted".
var unmetCondition = phrases(`be, not, no, nothing, never, only, but, before, until, by (someone|another), pas, nicht, não, non, не`, `未, 不, 但`)

// lastWarning are the phrases of a question before a dangerous step.
var lastWarning = phrases(`are you sure, (do you|really) want to, undone, irreversibl*, permanent*, danger zone, will be (lost|deleted|removed), will (delete|remove|erase),
êtes vous sûre?, voulez vous, définitiv*, sind sie sicher, wirklich, rückgängig, unwiderruflich, estás? segur[oa], deshacer, tem certeza, desfeit*, sei sicur[oa], вы уверены, необратим*, безвозвратно`,
	`确定要, 確定要, 是否, 不可(撤销|恢复|逆), よろしいですか, 元に戻せ, 시겠습니까, 되돌릴`)

// underWay matches a whole short line that says to wait.
var underWay = phrases(`(loading|saving|sending|searching|submitting|processing|uploading|working|deleting|updating|fetching|generating|connecting|checking|running|verifying), please wait, one moment,
chargement, en cours, patiente[rz], wird (geladen|gespeichert|gesendet), lädt, bitte warten, (cargando|guardando|enviando|buscando|procesando|carregando|salvando|aguarde|caricamento), in corso,
загрузка, сохранение, отправка, подождите`,
	`(加载|載入|保存|儲存|提交|处理|處理|搜索|発送|送信|検索|処理|読み込み)中, 正在, 请稍[候等], お待ちください, (로딩|저장|처리|검색) ?중`)

// ofSignIn are the words of a sign-in page, and ofSession those of any control that may rightly lead to one.
var (
	ofSignIn = phrases(signInWords, signInParts)

	ofSession = phrases(signInWords+`, (log|sign)(ged|ed)? ?(out|off|up), regist*, (create|delete|close|switch) (\S+ )?(account|user), lock, end session, get started, join,
déconne*, inscri*, s'inscrire, abmelden, ausloggen, cerrar sesión, salir, sair, cadastr*, esci, disconnetti*, выйти, выход, *регистр*`,
		signInParts+`, 退出, 登出, 注销, 註銷, 注册, 註冊, ログアウト, サインアウト, 登録, 로그아웃, 가입`)
)

const (
	signInWords = `(log|sign) ?(in|on), password, passcode, username, auth, authenticat*, sso, session, connexion, connecter, mot de passe, anmeld*, einloggen, passwort,
iniciar sesión, acceder, contraseña, entrar, senha, accedi, войти, вход, пароль`
	signInParts = `登录, 登入, 密码, 密碼, ログイン, サインイン, パスワード, 로그인, 비밀번호`
)

// How surely some words tell of a failure.
const (
	noFailure = iota
	failureIsHinted
	failureIsStated
)

// failureIn weighs the plainWords of a text.
func failureIn(words string) int {
	words = harmless().strike(words)
	switch {
	case failureStated().in(words):
		return failureIsStated
	case failureHinted().in(words):
		return failureIsHinted
	}
	return noFailure
}

func successIn(words string) bool {
	return successStated().in(words) && !unmetCondition().in(words)
}
