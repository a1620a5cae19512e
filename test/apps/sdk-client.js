// Does a whole task with the official MCP SDK's client, which also validates
// every message against the protocol's schemas.
// Usage: node sdk-client.js BINARY URL
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, url] = process.argv.slice(2);
const client = new Client({ name: "sdk-client", version: "1" });
client.onerror = (error) => assert.fail(error);
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));

const call = (name, args) => client.callTool({ name, arguments: args }, undefined, { onprogress() {} });
const json = (reply) => JSON.parse(reply.content[0].text);
async function act(step, verdict) {
  const result = json(await call("browser_act", { timeout_ms: 20_000, ...step }));
  assert.equal(result.verdict, verdict, JSON.stringify(result));
  return result;
}

try {
  assert.match(client.getInstructions(), /browser_act/);
  const { tools } = await client.listTools();
  assert.ok(tools.some((tool) => tool.name === "browser_act"));
  const { prompts } = await client.listPrompts();
  assert.ok(prompts.length > 0);

  const opened = await call("browser_open", { url });
  assert.equal(json(opened).verdict, "pass");
  const ref = (name) => opened.content[1].text.match(new RegExp(`"${name}".*?\\[(e\\d+)\\]`))[1];

  await act({ action: "fill", target: ref("Email"), value: "zoë@example.test" }, "pass");
  await act({ action: "click", target: ref("Join"), expect: [{ text: "Welcome" }] }, "pass");
  const refused = await act({ action: "click", target: ref("Upgrade"), expect: [{ text: "Upgraded" }] }, "fail");
  assert.equal(refused.requests[0].status, 402);

  const read = json(await call("browser_read", { values: [{ name: "greeting", of: "#out" }] }));
  assert.equal(read.values.greeting, "Welcome zoë@example.test");
  const shot = await call("browser_screenshot", {});
  assert.ok(shot.content.some((block) => block.type === "image" && block.data.length > 100));

  const misspelt = await call("browser_act", { action: "click", target: ref("Join"), expects: [] });
  assert.equal(misspelt.isError, true);
  assert.match(json(misspelt).hint, /expect/);
  await client.ping();
} finally {
  await client.close();
}
console.log("task done");
