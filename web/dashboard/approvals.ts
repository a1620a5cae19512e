// The questions that --confirm is waiting on. They stand above every view.

import { post } from "./api";
import { code, drawer, empty, h, keyed, panel, type Row, setText } from "./dom";
import { clock, timeLeft } from "./format";
import { action, type View } from "./view";

export interface Approval {
  id: string;
  question: string;
  expires: string;
}

const maxAnswers = 50;

export class Approvals implements View {
  readonly banner = h("div", {
    class: "stack approvals",
    role: "region",
    "aria-label": "Waiting for approval",
    "aria-live": "assertive",
  });
  private readonly state = h("div");
  private readonly answers = h("ul", "report");
  readonly element = h(
    "div",
    "stack",
    h("h1", "unseen", "Approvals"),
    panel("Approvals", [], this.state, this.answers),
  );

  private readonly drawRows = keyed<Approval>(
    this.banner,
    (approval) => approval.id,
    (approval) => this.row(approval),
  );
  private readonly drawState = drawer<[string | undefined, boolean]>(this.state, ([confirm, waiting]) => [
    empty(waiting ? "An agent is waiting for your answer above" : "Nothing is waiting", ...advice(confirm)),
  ]);

  set(approvals: Approval[], confirm?: string): void {
    this.drawRows(approvals);
    this.drawState([confirm, approvals.length > 0]);
  }

  private row({ id, question, expires }: Approval): Row<Approval> {
    const left = h("span", { class: "figure", "aria-hidden": "true" });
    const answer = (approve: boolean) => async () => {
      await post(`approvals/${id}`, { approve });
      const verdict = h("b", approve ? "pass" : "fail", approve ? "Approved" : "Denied");
      this.answers.prepend(h("li", {}, verdict, h("span", {}, question), h("span", "figure", clock(Date.now()))));
      this.answers.children[maxAnswers]?.remove();
    };
    const element = h(
      "div",
      "approval",
      h("div", "grow", h("h2", {}, "Waiting for your approval"), h("p", {}, question)),
      h("div", "actions", left, action("Deny", "", answer(false)), action("Approve", "primary", answer(true))),
    );
    return { element, update: () => setText(left, `${timeLeft(Date.parse(expires))} left`) };
  }
}

function advice(confirm?: string): (string | Node)[] {
  if (!confirm) return ["tabproof is not answering."];
  const where = " A question appears at the top of every view, unless the agent’s own client can ask you.";
  if (confirm === "always") return ["Every action waits for you first.", where];
  if (confirm === "risky")
    return ["Form submits, and controls named like delete, pay, send or sign out, wait for you first.", where];
  return [
    "Agents act without asking. To approve their actions first, start tabproof with ",
    code("--confirm risky"),
    " or ",
    code("--confirm always"),
    ".",
  ];
}
