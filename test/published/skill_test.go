package published

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"tabproof/test/harness"
)

func TestSkillAndPromptNameRealTools(t *testing.T) {
	p := harness.Start(t, harness.Options{})
	skill := p.Run(t, "skill").Want(t, 0, "captcha", "still_pending").Stdout
	if !strings.HasPrefix(skill, "---\nname: tabproof\ndescription: ") {
		t.Errorf("the skill lacks its front matter: %.80q", skill)
	}

	var prompts, prompt, tools json.RawMessage
	p.RPC(t, "prompts/list", nil, &prompts)
	p.RPC(t, "prompts/get", harness.Args{"name": "test_every_button", "arguments": harness.Args{"url": "http://shop.test/cart"}}, &prompt)
	if !strings.Contains(string(prompts), "test_every_button") || !strings.Contains(string(prompt), "http://shop.test/cart") {
		t.Errorf("got prompts %s and the prompt %s", prompts, prompt)
	}

	p.RPC(t, "tools/list", nil, &tools)
	for _, name := range regexp.MustCompile(`\b(browser|flow|desktop)_[a-z]+`).FindAllString(skill+string(prompt), -1) {
		if !strings.Contains(string(tools), `"name":"`+name+`"`) {
			t.Errorf("there is no tool %s", name)
		}
	}
}
