// Polls the stand-in, and keeps in view the answer to what the person did last.

import { Pane } from "./pane.js";
import { button } from "./posts.js";

const byId = (id) => document.getElementById(id);
const UNREACHABLE = "The demo does not answer. If it has stopped, start it again.";
const FOLLOW_UPS = ["logs", "diff", "what changed?", "fix", "is it fixed now?"];
const view = { channel: "", thread: "" };
let state = null;
let polled = "";
// The posts that there were when the person last acted, until the bot has answered.
let awaited = null;

function showTrouble(text) {
  byId("trouble").textContent = text;
  byId("trouble").hidden = !text;
}

async function send(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" } };
  awaited = new Set(state.posts.map((post) => post.ts));
  try {
    const response = await fetch(path, { ...request, body: JSON.stringify({ channel: view.channel, ...body }) });
    showTrouble(response.ok ? "" : ((await response.json()).error ?? response.statusText));
    return response.ok;
  } catch {
    showTrouble(UNREACHABLE);
    return false;
  }
}

const acts = {
  choose: (post, choice) => send("/chat/click", { ts: post.ts, ...choice }),
  openThread: (ts) => show(view.channel, ts),
};
const channelPane = new Pane("channel", acts, (text) => send("/chat/say", { text }));
const threadPane = new Pane("thread", acts, (text) => send("/chat/say", { text, thread_ts: view.thread }));

function show(channel, thread = "") {
  const { is_direct } = state.channels.find((each) => each.id === channel);
  if (channel !== view.channel) {
    const placeholder = is_direct ? "What is wrong with my-app?" : "/argo why my-app";
    channelPane.offer(state.examples.map((text) => (is_direct ? text.replace("/argo ", "") : text)), { placeholder });
    const tabs = state.channels.map(({ id, name }) => {
      return Object.assign(button(name, "", () => show(id)), { ariaCurrent: String(id === channel) });
    });
    byId("channels").replaceChildren(...tabs);
  }
  if (thread !== view.thread) threadPane.offer(FOLLOW_UPS, { prefix: is_direct ? "" : "@argo-why " });
  Object.assign(view, { channel, thread });
  byId("thread").hidden = !thread;
  draw([]);
}

function threadLink(post, posts) {
  if (post.thread_ts) return "View thread";
  const replies = posts.filter((reply) => reply.thread_ts === post.ts).length;
  if (replies) return replies === 1 ? "1 reply" : `${replies} replies`;
  return post.user === state.bot && !post.only_for ? "Reply" : "";
}

function draw(arrivals) {
  const posts = state.posts.filter((post) => post.channel === view.channel);
  const item = (post) => ({ post, fromBot: post.user === state.bot });
  const inChannel = posts.filter((post) => !post.thread_ts || post.broadcast);
  const inThread = posts.filter((post) => view.thread && [post.ts, post.thread_ts].includes(view.thread));
  for (const [pane, items] of [
    [channelPane, inChannel.map((post) => ({ ...item(post), threadLink: threadLink(post, posts) }))],
    [threadPane, inThread.map(item)],
  ]) {
    const wasAtEnd = pane.draw(items);
    const first = items.find(({ post }) => arrivals.includes(post));
    if (first && (wasAtEnd || !first.fromBot)) pane.reveal(first.post.ts);
  }
}

function reveal(post) {
  const isInChannel = !post.thread_ts && post.ts !== view.thread;
  // Beside the channel, an open thread can stay. On a phone it would hide the answer.
  show(post.channel, post.thread_ts || (channelPane.node.checkVisibility() ? view.thread : ""));
  (isInChannel ? channelPane : threadPane).reveal(post.ts);
}

// A permalink is /archives/CHANNEL/pTS, without the dot.
function followPermalink(address) {
  const [, channel, digits] = address.pathname.match(/^\/archives\/(\w+)\/p(\d+)$/) ?? [];
  const post = state.posts.find((each) => each.channel === channel && each.ts.replace(".", "") === digits);
  if (post) {
    show(channel, post.thread_ts || post.ts);
    threadPane.reveal(post.ts);
  }
  return Boolean(post);
}

function update(next) {
  const known = new Set(state?.posts.map((post) => post.ts));
  const isFirst = !state;
  state = next;
  if (isFirst) {
    show(state.channels[0].id);
    channelPane.list.lastElementChild?.scrollIntoView();
    followPermalink(location);
    return;
  }
  draw(state.posts.filter((post) => !known.has(post.ts)));
  const answer = awaited && state.posts.find((post) => !awaited.has(post.ts) && post.user !== state.person);
  if (answer) {
    awaited = null;
    reveal(answer);
  }
}

async function poll() {
  let pause = 200;
  try {
    const response = await fetch("/chat/state", { signal: AbortSignal.timeout(5000) });
    const text = await response.text();
    if (!response.ok) throw new Error(response.statusText);
    if (byId("trouble").textContent === UNREACHABLE) showTrouble("");
    if (text !== polled) update(JSON.parse(text));
    polled = text;
  } catch (error) {
    console.error(error);
    showTrouble(UNREACHABLE);
    pause = 1000;
  }
  setTimeout(poll, pause);
}

byId("close-thread").onclick = () => show(view.channel);
document.onclick = (event) => {
  const link = event.target.closest("a");
  if (link?.origin === location.origin && followPermalink(link)) event.preventDefault();
};
poll();
