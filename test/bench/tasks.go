package main

// The real tasks. Each click's text is absent from the page before it, or a peer's wait would end at once.

func clickOn(selector, name, text string) taskStep {
	return taskStep{selector: selector, role: "button|link", name: name, text: text}
}

func fillIn(selector, name, value string) taskStep {
	return taskStep{selector: selector, role: "textbox|searchbox", name: name, value: value}
}

var giteaTask = realTask{
	app: "gitea", title: "Gitea", login: "/user/login",
	signIn: []taskStep{
		fillIn("#user_name", "Username", "ada"),
		fillIn("#password", "Password", "plum-orchard-71"),
		clickOn("form button.primary", "Sign In", "Repositories"),
	},
	prepare: `curl --fail --silent --show-error --noproxy '*' --user ada:plum-orchard-71 "$ORIGIN/api/v1/user/repos" -d name=$NAME -d auto_init=true`,
	start:   "/ada/$NAME",
	steps: []taskStep{
		clickOn(`form[action$="/action/star"] button`, "Star", "Unstar"),
		clickOn(`.secondary-nav a[href$="/issues"]`, "Issues", "New Issue"),
		clickOn(".issue-list-new", "New Issue", "Create Issue"),
		fillIn("#issue_title", "Title", "Roses need water"),
		fillIn("#new-issue textarea[name=content]", "Leave a comment", "The south bed is dry."),
		clickOn("#new-issue button.primary", "Create Issue", "Close Issue"),
		fillIn("#comment-form textarea[name=content]", "Leave a comment", "Watered them today."),
		clickOn("#comment-button", "Comment", "Watered them today."),
		clickOn("#status-button", "Close Issue", "closed this issue"),
		clickOn("#status-button", "Reopen", "reopened this issue"),
		clickOn(`.secondary-nav a[href$="/issues"]`, "Issues", "1 Open"),
		clickOn("#issue-list a.issue-title", "Roses need water", "The south bed is dry."),
	},
	form: "/repo/create",
	refused: []taskStep{
		fillIn("#repo_name", "Repository Name", "plot00"),
		clickOn("form button.primary", "Create Repository", "Quick Guide"),
	},
}

var djangoTask = realTask{
	app: "django", title: "Django's admin", login: "/admin/login/?next=/admin/",
	signIn: []taskStep{
		fillIn("#id_username", "Username:", "ada"),
		fillIn("#id_password", "Password:", "plum-orchard-71"),
		clickOn("input[type=submit]", "Log in", "Site administration"),
	},
	start: "/admin/",
	steps: []taskStep{
		clickOn("#content .model-supplier th a", "Suppliers", "Select supplier to change"),
		clickOn(".object-tools .addlink", "Add supplier", "Name:"),
		fillIn("#id_name", "Name:", "A $NAME"),
		clickOn("input[name=_save]", "Save", "was added successfully"),
		clickOn("#result_list tbody tr:first-child th a", "A $NAME", "Change supplier"),
		fillIn("#id_name", "Name:", "B $NAME"),
		clickOn("input[name=_save]", "Save", "was changed successfully"),
		fillIn("#searchbar", "Search", "$NAME"),
		clickOn("#changelist-search input[type=submit]", "Search", "1 result"),
		clickOn("#result_list tbody tr:first-child th a", "B $NAME", "Change supplier"),
		clickOn(".submit-row .deletelink", "Delete", "Are you sure"),
		clickOn("#content input[type=submit]", "Yes, I’m sure", "was deleted successfully"),
	},
	form: "/admin/stock/supplier/add/",
	refused: []taskStep{
		fillIn("#id_name", "Name:", "Northwood"),
		clickOn("input[name=_save]", "Save", "was added successfully"),
	},
}
