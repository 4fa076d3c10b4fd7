import { element, mrkdwn } from "./mrkdwn.js";

const byId = (id) => document.getElementById(id);
const STOPPED = "The demo has stopped. Start it again to go on.";
let thread = "";
let shown = "";
let postCount = 0;

function showTrouble(text) {
  byId("trouble").textContent = text;
  byId("trouble").hidden = !text;
}

async function send(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  try {
    const response = await fetch(path, request);
    showTrouble(response.ok ? "" : ((await response.json()).error ?? response.statusText));
    return response.ok;
  } catch {
    showTrouble(STOPPED);
    return false;
  }
}

function replyIn(ts) {
  thread = ts;
  byId("replying").hidden = !ts;
  byId("text").value = ts ? "@argo-why " : "";
  byId("text").focus();
}

function button(label, className, onclick) {
  return Object.assign(element("button", className, label), { onclick });
}

function slackButton(post, spec) {
  return button(spec.text.text, "", () => {
    if (spec.confirm && !confirm(spec.confirm.text.text)) return;
    if (spec.url) window.open(spec.url, "_blank", "noopener");
    send("/chat/click", { ts: post.ts, action_id: spec.action_id });
  });
}

function block(post, spec) {
  const parts = [spec.text, ...(spec.elements ?? []), spec.accessory].filter(Boolean);
  const nodes = parts.map((part) => (part.type === "button" ? slackButton(post, part) : mrkdwn(part.text)));
  return element("div", `block ${spec.type}`, ...nodes);
}

function message(post, state) {
  const fromBot = post.user === state.bot;
  const name = fromBot ? "argo-why" : post.only_for ? "Slack" : "you";
  const marks = [post.thread_ts && "in the thread", post.only_for && "only visible to you", post.edited && "edited"];
  const node = element(
    "article",
    `post${fromBot ? " bot" : ""}${post.only_for ? " private" : ""}`,
    element("div", "author", name, element("small", "", marks.filter(Boolean).join(" · "))),
    ...(post.blocks.length ? post.blocks.map((spec) => block(post, spec)) : [mrkdwn(post.text)]),
    ...state.posts.filter((reply) => reply.thread_ts === post.ts).map((reply) => message(reply, state)),
  );
  if (fromBot && !post.thread_ts && !post.only_for) node.append(button("Reply", "reply", () => replyIn(post.ts)));
  return node;
}

function draw(state) {
  const posts = byId("posts");
  posts.replaceChildren(...state.posts.filter((post) => !post.thread_ts).map((post) => message(post, state)));
  const newest = state.posts.at(-1);
  const inLastThread = !newest?.thread_ts || newest.thread_ts === state.posts.findLast((post) => !post.thread_ts).ts;
  if (state.posts.length > postCount && inLastThread) posts.lastElementChild.scrollIntoView();
  postCount = state.posts.length;
  byId("examples").replaceChildren(...state.examples.map((text) => button(text, "", () => send("/chat/say", { text }))));
}

async function poll() {
  try {
    const text = await (await fetch("/chat/state")).text();
    if (text !== shown) draw(JSON.parse(text));
    shown = text;
    setTimeout(poll, 200);
  } catch {
    showTrouble(STOPPED);
  }
}

byId("replying").querySelector("button").onclick = () => replyIn("");
byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const body = { text: byId("text").value, thread_ts: thread };
  if (!body.text.trim()) return;
  replyIn("");
  if (!(await send("/chat/say", body))) byId("text").value = body.text;
};
poll();
