// What a job asked for, what happened, and where it came from.

import { path } from "../../core/api.js";
import { actorName, bytes, capital, money, seconds, words } from "../../core/format.js";
import { withLocalTimes } from "../../core/time.js";
import { h } from "../../core/view.js";
import { jobLink } from "../../ui/jobs.js";
import { card, facts, time, userText } from "../../ui/layout.js";
import { providerCard } from "./provider.js";

const text = (value) => value && userText(value);
const lines = (items) =>
  items?.length > 0 &&
  h(
    "ul",
    items.map((item) => h("li", { dir: "auto" }, item)),
  );

export function overview(state) {
  const { job, events, story } = state.data;
  // The trail's names for the job, keys and reasons, and the page's.
  const names = new Map([
    [`Job ${job.id}`, "It"],
    ...events.map(({ actor }) => [actor, actorName(actor)]),
    ...events.map(({ reason }) => [`with reason ${reason}`, `with the reason “${words(reason)}”`]),
    [`tripped (${job.reason})`, "tripped"],
  ]);
  const plainly = (sentence) => [...names].reduce((text, [name, ours]) => text.split(name).join(ours), sentence);
  return [
    job.request && job.kind !== "tag" && card("What was asked for", facts(requestFacts(job.request))),
    job.request?.finish && card("Its finish, which is a job of its own", facts(requestFacts(job.request.finish))),
    job.provider && providerCard(state),
    card(
      "What happened",
      h(
        "ul.sentences",
        story.map((sentence) => h("li", prose(plainly(sentence)))),
      ),
    ),
    card("Details", details(job, events)),
  ];
}

// With local times, and commands set apart.
function prose(sentence) {
  return withLocalTimes(sentence)
    .split("`")
    .map((part, index) => (index % 2 ? h("code", part) : part));
}

function requestFacts(request) {
  const { currency, locale, brand, scenes = [], captions } = request;
  const price = (amount) => money(amount, currency, locale);
  const pairs = (values = {}) =>
    lines(
      Object.entries(values).map(
        ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
      ),
    );
  const source = ({ job, name }, index) => [
    job ? jobLink(job, "A stored video") : userText(name),
    scenes[index]?.text && [" · “", userText(scenes[index].text), "”"],
  ];
  return {
    Prompt: text(request.prompt),
    Provider: [request.provider, request.model].filter(Boolean).join(" · "),
    Shape: request.aspect,
    "First frame": text(request.image?.name),
    "Model inputs": pairs(request.options),
    Title: text(request.title),
    Price: request.price && [
      request.price_from && "from ",
      price(request.price),
      request.was_price && [" ", h("s.muted", price(request.was_price))],
    ],
    "Selling points": lines(request.features),
    Format: request.preset && capital(request.preset),
    Template: request.template && [
      capital(request.template),
      request.template_version && `, version ${request.template_version}`,
    ],
    Fields: pairs(request.fields),
    Brand: brand && text(brand.kit ?? brand.name ?? "Its own"),
    Length: request.seconds && seconds(request.seconds),
    Sources: lines(request.images?.map(source)),
    Overlay: request.overlay && source(request.overlay),
    Disclaimer: text([request.disclaimer, brand?.disclaimer].filter(Boolean).join(" ")),
    Narration: text(request.narration) ?? (request.narration_file && "A recording"),
    Captions: captions && (captions === "off" ? "None" : captions === "speech" ? "From speech" : "From a file"),
  };
}

function details(job, events) {
  const { output } = job;
  return facts({
    Video: output && `${output.width}×${output.height}, ${seconds(output.seconds)}, ${bytes(output.bytes)}`,
    Reference: text(job.reference),
    Created: [time(job.created_at), " by ", userText(actorName(events[0].actor))],
    Finished: job.finished_at && time(job.finished_at),
    "Offer ends": job.expires_at && time(job.expires_at),
    Batch: job.batch_id && h("a", { href: path`#/batches/${job.batch_id}` }, "Open its batch"),
    "Made from": lines(job.made_from.map((id) => jobLink(id))),
    Generated: job.generated && "It holds footage that a model made",
    "New try of": job.retry_of && jobLink(job.retry_of),
    Library: output && !job.erased_at && h("a", { href: path`#/library/${job.id}` }, "Open its tags"),
    Metadata: Object.keys(job.metadata ?? {}).length > 0 && h("pre", JSON.stringify(job.metadata, null, 2)),
    Tenant: job.tenant,
    Id: h("code", job.id),
  });
}
