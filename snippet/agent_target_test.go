package snippet

import "testing"

const (
	buttons = `<button id=a>Cancel</button><button id=b><b>Save</b> draft</button><button id=c hidden>Save</button>`
	staff   = `<table><tr id=r><td>Bobby<td>Guest<td><button id=a>Edit</button><tr id=s><td id=n>Bob<td id=o>Admin<td><button id=b>Edit</button></table>`
)

// habitCases are the targets that models have learnt from other tools.
func habitCases(t *testing.T) []agentCase {
	return []agentCase{
		finds(t, "has-text", buttons, `button:has-text("save")`, "b"),
		finds(t, "has-text across elements", buttons, `button:has-text('Save draft')`, "b"),
		finds(t, "has-text across cells", staff, `tr:has-text("Bob Admin") button`, "b"),
		finds(t, "has-text is not inside a word", `<button id=a>Unsubscribe</button>`, `button:has-text("Subscribe")`, ""),
		finds(t, "has-text is not inside a number", `<li id=a>Order 17`, `li:has-text("Order 1")`, ""),
		finds(t, "has-text of hidden text", `<p id=a>Fine <b hidden>Error</b>`, `p:has-text("Error")`, ""),
		finds(t, "has-text with a bracket and a comma", `<p id=a>Tea (hot), milk`, `p:has-text("(hot), milk")`, "a"),
		finds(t, "has-text in a list", buttons, `a:has-text("Cancel") , button:has-text("draft"),#a`, "a,b"),
		finds(t, "has-text before a child", staff, `tr:has-text("Admin") > td:first-child`, "n"),
		finds(t, "has-text before a sibling", staff, `#n:has-text("Bob")+td`, "o"),
		finds(t, "has-text inside has", staff, `tr:has(> td:has-text("Admin")) button`, "b"),
		finds(t, "has-text inside not", staff, `tr:not(:has-text("Admin"))`, "r"),
		finds(t, "contains", buttons, `button:contains(Cancel)`, "a"),
		finds(t, "visible", buttons, `button:visible >> nth=-1`, "b"),
		finds(t, "focus-visible is the browser's", buttons, `button:not(:focus-visible)`, "a,b"),
		finds(t, "has-text in an attribute is text", `<p id=a title=":has-text(x)">A`, `[title=":has-text(x)"]`, "a"),
		finds(t, "xpath", buttons, `//button[2]`, "b"),
		finds(t, "xpath of a text", buttons, `xpath=//button[contains(., 'Can')]/text()`, "a"),
		finds(t, "xpath stays in its scope", staff, `#s >> //button`, "b"),
		finds(t, "xpath in a shadow root", shadow(`<p id=a class=o>A</p>`), `//p[@class="o"]`, "a"),
		finds(t, "line with its row", staff, `button "Edit" in "Bob Admin"`, "b"),
		finds(t, "line with a row that was cut short", staff, `button "Edit" in "Bob Adm…"`, "b"),
		finds(t, "xpath climbs", staff, `text=Admin >> ..`, "s"),
		finds(t, "pattern", buttons, `text=/^save d/i`, "b"),
		finds(t, "pattern across cells", staff, `text=/^Bob Admin/`, "s"),
		finds(t, "pattern minds case", buttons, `text=/^cancel/`, ""),
		finds(t, "pattern of an icon", `<button id=a aria-label="Close tab 3"></button>`, `text=/^Close tab \d$/`, "a"),
		finds(t, "pattern of a name", buttons, `role=button[name=/draft$/]`, "b"),
		finds(t, "pattern of a label", `<label>E-mail <input id=a></label>`, `label=/e-?mail/i`, "a"),
		finds(t, "a path is its own text first", `<p id=a>admin<p id=b>/admin/`, `text=/admin/`, "b"),
		finds(t, "line of an outline", buttons, `button "Save draft"`, "b"),
		finds(t, "line that was cut short", buttons, `+ button "Save dr…"`, "b"),
		finds(t, "getByRole", staff, `page.getByRole('row', { name: 'Bob' }).getByRole('button', { name: 'Edit' })`, "b"),
		finds(t, "getByRole exact", buttons, `get_by_role("button", name="Save", exact=True)`, ""),
		finds(t, "getByText", buttons, `getByText('Canc')`, "a"),
		finds(t, "getByLabel", `<label>City <input id=a></label>`, `getByLabel(/city/i)`, "a"),
		finds(t, "filter", staff, `locator('tr').filter({ hasText: /Guest/ }).locator('button').first()`, "a"),
	}
}
