// A Slack message as DOM nodes. `acts` has what its buttons do: choose(post, choice) and openThread(ts).

import { addressOf, element, mrkdwn } from "./mrkdwn.js";

export function button(label, className, onclick) {
  return Object.assign(element("button", className, label), { type: "button", onclick });
}

function confirmed(spec, style) {
  const dialog = document.getElementById("confirm");
  const parts = { h2: spec.title, p: spec.text, "[value=deny]": spec.deny, "[value=confirm]": spec.confirm };
  for (const [selector, part] of Object.entries(parts)) dialog.querySelector(selector).textContent = part.text;
  dialog.querySelector("[value=confirm]").className = style ?? "primary";
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "confirm")));
}

function control(post, spec, acts) {
  const choose = (chosen) => {
    if (chosen.url) window.open(addressOf(chosen.url), "_blank", "noopener");
    acts.choose(post, { action_id: spec.action_id, value: chosen.value ?? "" });
  };
  if (spec.type === "button") {
    return button(spec.text.text, spec.style ?? "", async () => {
      if (!spec.confirm || (await confirmed(spec.confirm, spec.style))) choose(spec);
    });
  }
  const title = Object.assign(new Option(spec.placeholder?.text ?? "⋯"), { hidden: true });
  const menu = element("select", spec.type, title, ...spec.options.map((option) => new Option(option.text.text)));
  menu.ariaLabel = spec.placeholder?.text ?? "More";
  menu.onchange = () => {
    choose(spec.options[menu.selectedIndex - 1]);
    menu.selectedIndex = 0;
  };
  return menu;
}

function block(post, spec, acts) {
  const parts = [spec.text, ...(spec.elements ?? []), spec.accessory].filter(Boolean);
  const nodes = parts.map((part) => (part.action_id ? control(post, part, acts) : mrkdwn(part.text)));
  return element("div", `block ${spec.type}`, ...nodes);
}

// `threadLink` is the label of the link to its thread, if it is to have one.
export function message({ post, fromBot, threadLink }, acts) {
  const name = fromBot ? "argo-why" : post.only_for ? "Slack" : "you";
  const marks = [post.broadcast && "replied in a thread", post.only_for && "only visible to you", post.edited && "edited"];
  const node = element(
    "article",
    `post${fromBot ? " bot" : ""}${post.only_for ? " private" : ""}`,
    element("div", "author", name, element("small", "", marks.filter(Boolean).join(" · "))),
    ...(post.blocks.length ? post.blocks.map((spec) => block(post, spec, acts)) : [mrkdwn(post.text)]),
  );
  if (threadLink) node.append(button(threadLink, "replies", () => acts.openThread(post.thread_ts || post.ts)));
  return node;
}
