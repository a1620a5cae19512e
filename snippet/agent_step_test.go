package snippet

// traced is a case in which an action runs code, and note is called under that cause.
func traced(name, code, want string) agentCase {
	return agentCase{name, ``, `return causeOf(async note => {` + code + `})`, want}
}

var causeCases = []agentCase{
	traced("await", `await null; await null; note()`, "action"),
	traced("timer in a frame callback", `requestAnimationFrame(() => setTimeout(note, 5))`, "action"),
	traced("fetch and its body", `await (await fetch("/api/200")).text(); note()`, "action"),
	traced("failed fetch", `fetch("/api/200", {signal: AbortSignal.abort()}).catch(note)`, "action"),
	traced("XHR", `const x = new XMLHttpRequest(); x.onload = note; x.open("GET", "/api/200"); x.send()`, "action"),
	traced("scheduler's channel", `const c = new MessageChannel(); c.port1.onmessage = note; c.port2.postMessage(null)`, "action"),
	traced("crypto", `await crypto.subtle.digest("SHA-256", new Uint8Array(1)); note()`, "action"),
	traced("IndexedDB", `indexedDB.open("db").onsuccess = note`, "action"),
	traced("socket's reply", `const s = new WebSocket("ws://" + location.host + "/ws"); s.onopen = () => s.send("x"); s.onmessage = note`, "unknown"),
	traced("timer saved before the agent", `await pause(0); note()`, "unknown"),
	{"earlier timer", ``, `return causeOf(() => {}, note => setTimeout(note, 0))`, "background"},
	{"earlier request", ``, `return causeOf(() => {}, note => fetch("/api/200").then(note))`, "background"},
}

var restCases = []agentCase{
	{"three quiet hops", ``, `restAfter(() => false)`, "rested 3"},
	{"news starts the count again", ``, `restAfter(hop => hop == 3)`, "rested 5"},
	{"a restless page is reported on", ``, `restAfter(hop => hop < 450)`, "busy 199,busy 399,rested 451"},
}

// clicked is a case in which a click runs code, which may write to the paragraph o.
func clicked(name, code, result, want string) agentCase {
	return agentCase{name, `<button id=b>Go</button><p id=o></p>`, `attach(); b.onclick = async () => {` + code + `}; await click("#b"); return ` + result, want}
}

var stepCases = []agentCase{
	clicked("change", `o.textContent = "Saved"`, `[sampled(), changed()]`, "Saved action,+ text Saved"),
	clicked("dead button", `b.className = "pressed"`, `[...sampled(), ...changed()]`, ""),
	clicked("unseen change", `o.dataset.n = 1`, `changed()`, "~ page"),
	clicked("redraw", `b.replaceChildren("Go")`, `changed()`, ""),
	clicked("never drawn", `o.textContent = "Saved"; await null; await null; o.textContent = "Error"`, `sampled()`, "Error action"),
	clicked("waits for a timer", `o.textContent = "Saving"; setTimeout(() => o.textContent = "Saved", 30)`, `sampled()`, "Saving action,Saved action"),
	clicked("toast", `o.textContent = "Saved"; setTimeout(() => o.textContent = "", 500)`, `sampled()`, "Saved action,- action 500"),
	clicked("taken back", `o.textContent = "Saved"; setTimeout(() => o.textContent = "Failed", 500)`, `sampled()`, "Saved action,Failed action"),
	{"background", `<button id=b>Go</button><p id=o></p>`,
		`attach(); let go; b.onclick = () => go = true; setInterval(() => go && (o.textContent = "Saved"), 10); await click("#b"); await until(lastReading); return [sampled(), ...changed()]`, "Saved background"},
	{"invalid form", `<form><input name=qty required oninvalid="setCustomValidity('No')"><button id=b>Go</button></form>`, `await click("#b"); await until(blocked); return blocked()`, "qty: No"},
}

// counting makes fetch give the value of answer, and count its calls in n, as a js: probe may too.
const counting = `<p id=o></p><script>var n = 0, answer = "old"; fetch = async () => (n++, new Response(answer))</script>`

// A timeout of -5000 is a deadline that has long passed. The pauses span several polls.
var deadlineCases = []agentCase{
	{"polls until then", counting, `await watch("fetch", "/job"); answer = "new"; await until(() => lastReading() == "new"); return "read"`, "read"},
	{"no fetch after it", counting, `await watch("fetch", "/job", -5000); n = 0; await pause(350); return n`, "0"},
	{"no script after it", counting, `await watch("js", "n++ * 0", -5000); await pause(150); n = 0; await pause(350); return n`, "0"},
	{"a bound in a busy page", counting, `await watch("js", "n++ * 0", -5000); await pause(150); n = 0; for (let i = 0; i < 300; i++) { o.textContent = i; await pause(5) } return n <= 200`, "true"},
	{"resumed with a fresh reading", counting,
		`await watch("fetch", "/job", -5000); await pause(150); answer = "new"; await watch("fetch", "/job"); log.push(lastReading()); answer = "newer"; await until(() => lastReading() == "newer")`, "new"},
}
