package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"tabproof/test/harness"
)

// This file is the trial of recording: an agent does three tasks in Django's admin and saves each,
// and the exported folder is run again and again as it is. The tasks are model-labelled.

const djangoPassword = "plum-orchard-71"

// task is what an agent does, and then saves as one flow.
type task struct {
	name, open string
	steps      []step
	// It makes a model, which is a row of table. named is SQL that is true of that row, and changed is once the task is over.
	model, table, named, changed string
}

func text(words string) []harness.Args { return []harness.Args{{"text": words}} }

var djangoSignIn = task{name: "sign_in", open: "/admin/login/", steps: []step{
	{Action: "fill", Target: `@textbox "Username`, Value: "ada"},
	{Action: "fill", Target: `@"Password`, Value: djangoPassword},
	{Action: "click", Target: `@button "Log in"`, Expect: text("Site administration")},
}}

var djangoTasks = []task{
	// Tags may share a name, so a replay that renamed the recorded tag would get no error.
	{name: "rename_tag", open: "/admin/stock/tag/", model: "tag", table: "stock_tag", named: "name like 'outdoor%'", changed: "name like '% living'", steps: []step{
		{Action: "click", Target: `@link "Add tag"`, Expect: []harness.Args{{"url": "/tag/add/"}}},
		{Action: "fill", Target: `@textbox "Name`, Value: "outdoor"},
		{Action: "click", Target: `@button "Save"`, Expect: text("The tag “outdoor” was added successfully")},
		{Action: "click", Target: `@link "outdoor"`, Expect: []harness.Args{{"url": "/tag/3/change/"}}},
		{Action: "fill", Target: `@textbox "Name`, Value: "outdoor living"},
		{Action: "click", Target: `@button "Save"`, Expect: text("was changed successfully")},
	}},
	{name: "launch_product", open: "/admin/stock/product/add/", model: "product", table: "stock_product", named: "name like 'Garden hose%'", changed: "active and price = 12", steps: []step{
		{Action: "fill", Target: `@textbox "Name`, Value: "Garden hose"},
		{Action: "select", Target: "label=Supplier", Value: "Southfield"},
		{Action: "fill", Target: `@spinbutton "Price`, Value: "4"},
		{Action: "click", Target: `@button "Save and continue editing"`, Expect: []harness.Args{{"url": "/admin/stock/product/4/change/"}, {"text": "Garden hose"}}},
		{Action: "open", Value: "/admin/stock/product/", Expect: text("Garden hose")},
		{Action: "open", Value: "/admin/stock/product/4/change/"},
		{Action: "check", Target: `@checkbox "Active"`},
		{Action: "fill", Target: `@spinbutton "Price`, Value: "12"},
		{Action: "click", Target: `@button "Save"`, Expect: text("was changed successfully")},
	}},
	{name: "promote_user", open: "/admin/auth/user/add/", model: "user", table: "auth_user", named: "username like 'noor%'", changed: "is_staff", steps: []step{
		{Action: "fill", Target: `@textbox "Username`, Value: "noor"},
		{Action: "fill", Target: `@"Password:"`, Value: "quince-meadow-48"},
		{Action: "fill", Target: `@"Password confirmation`, Value: "quince-meadow-48"},
		{Action: "click", Target: `@button "Save"`, Expect: []harness.Args{{"url": "/user/2/change/"}}},
		{Action: "open", Value: "/admin/auth/user/"},
		{Action: "fill", Target: "#searchbar", Value: "noor"},
		{Action: "press", Value: "Enter", Expect: text("1 result")},
		{Action: "click", Target: `@link "noor"`, Expect: text("Change user")},
		{Action: "check", Target: `@checkbox "Staff status"`},
		{Action: "click", Target: `@button "Save"`, Expect: text("The user “noor” was changed successfully")},
	}},
}

// record does the tasks, and runs the folder of their flows o.replays times.
func (o *options) record(ctx context.Context, t harness.TB, django *app) {
	site := serve(ctx, t, django, filepath.Join(o.installs, django.Name), filepath.Join(o.logs, "record.log"))
	b := startTab(ctx, t, harness.Managed)
	for _, task := range append([]task{djangoSignIn}, djangoTasks...) {
		b.open(site.origin+task.open, nil)
		for _, s := range task.steps {
			b.act(s, patience).Want(t, "pass")
		}
		saved := b.call("flow_save", harness.Args{"name": task.name, "from_history": len(task.steps) + 1}).Want(t, "reply")
		if o.verbose {
			fmt.Println(saved.Text)
		}
	}
	user := b.product.User
	for _, task := range djangoTasks {
		user.Run(t, "flow", "export", task.name, "flows/").Want(t, 0)
	}
	user.Env = append(user.Env, "TABPROOF_PARAM_PASSWORD="+djangoPassword, "TABPROOF_PARAM_NEW_PASSWORD=fig-terrace-93")
	passed := 0
	for run := 1; run <= o.replays && ctx.Err() == nil; run++ {
		before := strings.TrimSpace(site.query(t, "select max(id) from django_admin_log"))
		out := user.Run(t, "run", "flows", "--jobs", "3")
		problems := site.unproven(t, before)
		if out.Code != 0 {
			problems = append(problems, fmt.Sprintf("it exited %d:\n%s%s", out.Code, out.Stdout, out.Stderr))
		}
		if problems != nil {
			t.Errorf("run %d: %s", run, strings.Join(problems, "; "))
			continue
		}
		passed++
		fmt.Printf("run %d: each flow made and changed a record of its own\n", run)
	}
	fmt.Printf("%d of %d runs passed, as the database confirms.\n", passed, o.replays)
}

// unproven names the tasks for which the admin's log, past the entry before, does not show one record
// added and then that same record changed, as its table must too.
func (s *served) unproven(t harness.TB, before string) (problems []string) {
	for _, task := range djangoTasks {
		const sql = `with run as (select l.* from django_admin_log l join django_content_type c on c.id = l.content_type_id where l.id > %s and c.model = '%s')
			select (select group_concat(action_flag) from (select * from run order by id)) = '1,2' and (select count(distinct object_id) from run) = 1
			and exists (select 1 from %s where id = (select object_id from run) and %s and %s);`
		if !s.proves(t, fmt.Sprintf(sql, before, task.model, task.table, task.named, task.changed)) {
			problems = append(problems, task.name+" did not make and change one record of its own")
		}
	}
	return problems
}
