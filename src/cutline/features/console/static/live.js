// Parts of a page that load their data, and keep it fresh until the page is left.

import { fill, h, refill } from "./dom.js";
import { errorNote } from "./widgets.js";

// Shows `render(await load())`, and again every `every(data)` milliseconds unless that is null.
// The element has `reload()`. After a failure it keeps what it showed, under the error.
export function live(page, load, render, every = () => null) {
  const trouble = h("div");
  const content = h("div.stack", h("p.loading", { role: "status" }, "Loading…"));
  let shown;
  let timer;
  let turn = 0;

  async function reload() {
    const mine = ++turn;
    clearTimeout(timer);
    let delay;
    try {
      const data = await load();
      if (mine !== turn || page.aborted) return;
      fill(trouble);
      // A button that is replaced between press and release gets no click.
      while (content.matches(":active")) await new Promise((resume) => setTimeout(resume, 100));
      if (JSON.stringify(data) !== shown) refill(content, render(data));
      shown = JSON.stringify(data);
      delay = every(data);
    } catch (error) {
      if (mine !== turn || page.aborted) return;
      const mayPass = error.status === 0 || error.status >= 500;
      refill(trouble, errorNote(error, mayPass && reload));
      if (!shown) fill(content);
      delay = mayPass ? 5000 : null;
    }
    if (delay != null) timer = setTimeout(whenVisible, delay);
  }

  function whenVisible() {
    if (page.aborted) return;
    if (document.hidden) document.addEventListener("visibilitychange", reload, { once: true, signal: page });
    else reload();
  }

  reload();
  return Object.assign(h("div.live", trouble, content), { reload });
}
