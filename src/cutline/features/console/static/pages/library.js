import { get, path, query } from "../api.js";
import { h } from "../dom.js";
import { percent, plural, position, seconds, words } from "../format.js";
import { field, filters, input, select, submit } from "../forms.js";
import { live } from "../live.js";
import { empty, heading, jobLink, pager, time, userText } from "../widgets.js";

const SOURCES = {
  label: "Seen", text: "On screen", speech: "Spoken", overlay: "Overlay", title: "Title",
  prompt: "Prompt", reference: "Reference", person: "Added by a person", facts: "Facts",
};
const ANALYSES = { label: "pictures", text: "on-screen text", speech: "speech" };

export function libraryPage(page, parameters) {
  const { q, missing, source, aspect, since, not_analysed } = parameters;

  function unseenNote(results) {
    const switchTo = (value, text) =>
      h("a", { href: `#/library${query({ ...parameters, cursor: null, not_analysed: value })}` }, text);
    if (not_analysed) return h("p.note", "These clips could not be fully searched.", switchTo(null, "Back to the matches"));
    return results.not_analysed > 0 && h("p.note",
      `${plural(results.not_analysed, "clip")} could not be fully searched: the analysis is pending, failed or not installed.`,
      switchTo(true, "Show them"));
  }

  function render(results) {
    const nothing = Object.keys(parameters).length
      ? empty("No clip matches.", "Not found is not proof of absence: models miss things.")
      : empty("The library is empty.", "Every published video shows up here.");
    return [
      unseenNote(results),
      results.items.length ? h("ul.clips", results.items.map(clip)) : nothing,
      pager("#/library", parameters, results.next_cursor),
    ];
  }

  return [
    heading("Library", "Search what clips show, say and are called."),
    filters("#/library",
      field('Words or "a phrase"', input("q", { type: "search", value: q, dir: "auto" })),
      field("Phrase missing", input("missing", { value: missing, dir: "auto" })),
      field("Where", select("source", [["", "Anywhere"], ...Object.entries(SOURCES)], source)),
      field("Aspect", select("aspect", [["", "Any"], "9:16", "1:1", "16:9"], aspect)),
      field("Since", input("since", { type: "date", value: since })),
      submit("Search")),
    live(page, () => get("/v1/search", { ...parameters, limit: 24 }), render),
  ];
}

function clip(hit) {
  const url = path`/v1/jobs/${hit.job_id}`;
  const video = h("video", { src: `${url}/video`, poster: `${url}/poster`, preload: "none", controls: true, playsinline: true });

  async function jumpTo(start) {
    if (video.readyState === video.HAVE_NOTHING) {
      video.preload = "metadata";
      await new Promise((loaded) => video.addEventListener("loadedmetadata", loaded, { once: true }));
    }
    video.currentTime = start;
    video.play().catch(() => {}); // A second jump interrupts the first one's start.
  }

  function match({ text, source, start, confidence, model }) {
    const what = [h("span.muted", SOURCES[source], model && ` ${percent(confidence)}`), userText(text)];
    if (start == null) return h("li.match", what);
    return h("li", h("button.match", { type: "button", onclick: () => jumpTo(start) }, h("strong", `▶ ${position(start)}`), what));
  }

  return h("li.card",
    video,
    h("h2", jobLink(hit.job_id, hit.name)),
    hit.outdated && h("span.badge.failed", `Outdated: ${words(hit.outdated)}`),
    h("small.muted", `${hit.aspect} · ${seconds(hit.seconds)} · `, time(hit.created_at)),
    h("ul.stack.tight", hit.matches.map(match)),
    hit.not_analysed.length > 0 && h("small.muted", `Not analysed: ${hit.not_analysed.map((name) => ANALYSES[name]).join(", ")}`));
}
