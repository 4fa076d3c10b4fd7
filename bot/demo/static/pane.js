// A list of messages with its composer: the channel, or a thread.

import { button, message } from "./posts.js";

export class Pane {
  #drawn = new Map();

  // `say` sends a text, and gives whether that worked.
  constructor(id, acts, say) {
    this.node = document.getElementById(id);
    this.node.append(document.getElementById("pane").content.cloneNode(true));
    this.list = this.node.querySelector(".posts");
    this.input = this.node.querySelector("input");
    Object.assign(this, { acts, say });
    this.node.querySelector("form").onsubmit = async (event) => {
      event.preventDefault();
      const text = this.input.value;
      if (text.trim() && (await say(text)) && this.input.value === text) this.input.value = this.input.defaultValue;
    };
  }

  offer(examples, { placeholder = "", prefix = "" }) {
    const buttons = examples.map((text) => button(text, "", () => this.say(prefix + text)));
    this.node.querySelector(".examples").replaceChildren(...buttons);
    Object.assign(this.input, { placeholder, defaultValue: prefix, value: prefix });
  }

  // What has not changed keeps its node, so that an open menu stays open. Gives whether the end was in view.
  draw(items) {
    const { list } = this;
    const wasAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    const earlier = this.#drawn;
    this.#drawn = new Map();
    for (const item of items) {
      const key = JSON.stringify(item);
      const old = earlier.get(item.post.ts);
      const node = old?.key === key ? old.node : message(item, this.acts);
      if (!old) list.append(node);
      else if (node !== old.node) old.node.replaceWith(node);
      this.#drawn.set(item.post.ts, { key, node });
    }
    for (const [ts, { node }] of earlier) if (!this.#drawn.has(ts)) node.remove();
    return wasAtEnd;
  }

  reveal(ts) {
    this.#drawn.get(ts)?.node.scrollIntoView();
  }
}
