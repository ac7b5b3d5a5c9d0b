// One job: its video, what became of it, and what can be done with it.

import { get, optional, path } from "../../core/api.js";
import { capital, percent } from "../../core/format.js";
import { resource } from "../../core/resource.js";
import { route } from "../../core/route.js";
import { session } from "../../core/session.js";
import { h } from "../../core/view.js";
import { icon } from "../../ui/icons.js";
import { jobBadge, jobTitle, posterUrl, videoUrl } from "../../ui/jobs.js";
import { heading, loaded, progress, tabs } from "../../ui/layout.js";
import { player, playFrom } from "../../ui/media.js";
import { mainActions } from "./actions.js";
import { about } from "./list.js";
import { manageCard } from "./manage.js";
import { notices } from "./notices.js";
import { overview } from "./overview.js";
import { Sharing } from "./sharing.js";
import { StoryboardTab } from "./storyboard.js";
import { TimelineTab } from "./timeline.js";

const BACK = ["#/jobs", "Jobs"];
const DOINGS = {
  fetch: "Getting its sources",
  normalize: "Preparing the pictures",
  compress: "Preparing the pictures",
  manifest: "Preparing the pictures",
  sound: "Making the sound",
  render: "Rendering",
  verify: "Checking the video",
  publish: "Publishing",
  submit: "Ordering the clip",
  wait: "Waiting for the provider",
  download: "Getting the clip",
};

export function JobPage({ id }, life) {
  const state = resource(life, (signal) => load(id, signal), { every: pause, inputs: () => null });
  let video;
  const ref = (element) => {
    video = element;
  };

  function screen({ job, isPlayable, storyboard }) {
    if (!isPlayable) return placeholder(job);
    const { width, height } = job.output;
    const captions = storyboard?.captions.length > 0 && path`/v1/jobs/${id}/captions`;
    return player(videoUrl(id), { poster: posterUrl(id), ratio: width / height, captions, ref });
  }

  function content(data) {
    const { job, storyboard, isPlayable } = data;
    const names = [
      "overview",
      storyboard && "storyboard",
      "timeline",
      job.output && session.can("submitter") && "sharing",
    ];
    const tab = names.find((name) => name && name === route.parameters.tab) ?? "overview";
    const seek = isPlayable && ((seconds) => playFrom(video, seconds));
    return h(
      "div.job",
      { style: { "--ratio": isPlayable ? job.output.width / job.output.height : 0.6 } },
      h("div.stack.screen", screen(data), h("div.row.doings", mainActions(state))),
      h(
        "div.stack.story",
        notices(state),
        tabs("About this job", "tab", names, tab),
        tab === "overview" && [overview(state), manageCard(state)],
        tab === "storyboard" && h(StoryboardTab, { job, storyboard, seek }),
        tab === "timeline" && h(TimelineTab, { job, events: data.events }),
        tab === "sharing" && h(Sharing, { state }),
      ),
    );
  }

  return () => {
    const job = state.data?.job;
    return [
      heading(job ? jobTitle(job) : "Job", {
        back: BACK,
        about: job && about(job),
        status: job && h("span", { role: "status" }, jobBadge(job)),
      }),
      loaded(state, content),
    ];
  };
}

async function load(id, signal) {
  const part = (name = "") => get(path`/v1/jobs/${id}` + name, {}, { signal });
  const job = await part();
  const hasVideo = job.output && !job.erased_at;
  const [{ items: events }, { story }, tries, storyboard, webhook] = await Promise.all([
    part("/events"),
    part("/explain"),
    job.finished_at && get("/v1/jobs", { retry_of: id, kind: job.kind }, { signal }),
    hasVideo && job.kind === "promo" && optional(part("/storyboard")),
    job.finished_at && optional(part("/webhook")),
  ]);
  const isOwn = session.canStop(events[0].actor);
  const isRemoved = events.some(({ type, detail }) => type === "object.expired" && detail.purpose === "video");
  const isPlayable = hasVideo && !isRemoved && (isOwn || !job.review || job.review.state === "approved");
  return {
    job,
    events,
    story,
    tries: tries?.items ?? [],
    storyboard: storyboard || null,
    webhook,
    isOwn,
    isPlayable,
  };
}

// A finished job may still be withdrawn, superseded or settled.
function pause({ job, webhook }) {
  if (!job.finished_at) return 700;
  return job.provider?.settled === false || webhook?.state === "pending" ? 3000 : 15000;
}

function placeholder(job) {
  if (!job.finished_at) {
    const waiting = job.held
      ? "Paused until it is resumed"
      : job.waits_for
        ? "Waiting for its clip"
        : "Waiting to start";
    const doing = job.state === "queued" ? waiting : (DOINGS[job.stage] ?? capital(job.stage ?? "starting"));
    return h(
      "div.no-video",
      icon("video"),
      h("strong", doing),
      progress(job.progress, "Progress"),
      h("small.muted", percent(job.progress)),
    );
  }
  const isHidden = job.review && job.review.state !== "approved" && !job.erased_at;
  const cause = !job.output
    ? "No video was made"
    : isHidden
      ? "Only its maker and operators can see this video"
      : "The video has been removed";
  return h("div.no-video.ended", icon(isHidden ? "lock" : "video"), h("span.muted", cause));
}
