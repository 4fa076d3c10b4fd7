// Slack's mrkdwn as DOM nodes. Like Slack, it obeys <!channel> and <url|label> even inside code,
// so a bot that forgot to escape them is caught out.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

// `pattern` has one group, so split() gives the text outside and inside it in turn.
function alternate(text, pattern, outside, inside) {
  return text.split(pattern).flatMap((part, index) => (index % 2 ? inside(part) : outside(part)));
}

function unescaped(text) {
  return text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}

// The lab's Argo CD and Git server have no web pages, so the demo has its own for links to this machine.
export function addressOf(url) {
  const { hostname, origin } = new URL(url);
  return hostname === "127.0.0.1" && origin !== location.origin ? `/link?to=${encodeURIComponent(url)}` : url;
}

function prettyDate(moment) {
  const midnight = (date) => new Date(date).setHours(0, 0, 0, 0);
  const days = Math.round((midnight(moment) - midnight(Date.now())) / 86_400_000);
  return ["yesterday", "today", "tomorrow"][days + 1] ?? moment.toLocaleDateString("en", { dateStyle: "medium" });
}

// In the reader's own time zone.
function dateToken(target) {
  const [, seconds, format] = target.split("^");
  const moment = new Date(seconds * 1000);
  const time = moment.toLocaleTimeString([], { timeStyle: "short" });
  return element("time", "", format.replace("{time}", time).replace("{date_short_pretty}", prettyDate(moment)));
}

function special(content) {
  const [target, label] = content.split("|");
  if (target.startsWith("!date^")) return dateToken(target);
  if (target.startsWith("@")) return element("span", "mention", target === "@U0ONCALL" ? "@you" : "@argo-why");
  if (target.startsWith("!")) return element("span", "mention", `@${target.slice(1)}`);
  const link = element("a", "", unescaped(label ?? target));
  if (/^https?:/.test(target) && URL.canParse(target)) {
    Object.assign(link, { href: addressOf(unescaped(target)), target: "_blank", rel: "noopener" });
  }
  return link;
}

const literal = (text) => alternate(text, /<([^<>]+)>/, unescaped, special);
const inline = (text) => alternate(text, /`([^`\n]+)`/, literal, (part) => element("code", "", ...literal(part)));

function formatted(text) {
  const nodes = [];
  let done = 0;
  // Code comes first in the pattern, so that a star inside it starts no bold.
  for (const match of text.matchAll(/`[^`\n]+`|(?<!\w)\*((?:`[^`\n]+`|[^*`\n])+)\*(?!\w)/g)) {
    if (match[1] === undefined) continue;
    nodes.push(...inline(text.slice(done, match.index)), element("strong", "", ...inline(match[1])));
    done = match.index + match[0].length;
  }
  return [...nodes, ...inline(text.slice(done))];
}

export function mrkdwn(text) {
  const nodes = alternate(text, /\n?```\n?([^]*?)\n?```\n?/, formatted, (part) => element("pre", "", ...literal(part)));
  return element("div", "words", ...nodes);
}
