// The frame around every page, and which page an address shows.

import { call, get, session } from "./api.js";
import { fill, h } from "./dom.js";
import { batchPage } from "./pages/batch.js";
import { batchesPage } from "./pages/batches.js";
import { healthPage } from "./pages/health.js";
import { jobPage } from "./pages/job.js";
import { jobsPage } from "./pages/jobs.js";
import { libraryPage } from "./pages/library.js";
import { newJobPage } from "./pages/new-job.js";
import { replayPage } from "./pages/replay.js";
import { signInPage } from "./pages/sign-in.js";
import { empty, errorNote, heading, userText } from "./widgets.js";

// A page gets a signal that aborts when it is left, the address's parameters, and the id in its path.
const SECTIONS = {
  jobs: { name: "Jobs", list: jobsPage, one: jobPage },
  new: { name: "New job", list: newJobPage, role: "submitter" },
  batches: { name: "Batches", list: batchesPage, one: batchPage },
  library: { name: "Library", list: libraryPage },
  health: { name: "Health", list: healthPage },
  replay: { name: "Policy replay", list: replayPage },
};

let leaving = new AbortController();
let lastRoute = null;

function leave() {
  leaving.abort();
  leaving = new AbortController();
}

function show() {
  if (!session.key) return;
  leave();
  const [route, search] = (location.hash.slice(2) || "jobs").split("?");
  const [name, id] = route.split("/");
  const section = Object.hasOwn(SECTIONS, name) ? SECTIONS[name] : {};
  const page = (id ? section.one : section.list) ?? missingPage;
  const typingIn = route === lastRoute && document.activeElement.getAttribute("name");
  const parameters = Object.fromEntries(new URLSearchParams(search));
  const main = h("main.stack", page(leaving.signal, parameters, id));
  fill(document.body, h("div.shell", sidebar(name), main));
  document.title = `${section.name ?? "Not found"} · Cutline`;
  const focus = [...main.querySelectorAll("[name]")].find((control) => control.name === typingIn);
  (focus ?? main.querySelector("h1"))?.focus();
  lastRoute = route;
}

function sidebar(current) {
  const { name, role, tenant } = session.key;
  const open = Object.entries(SECTIONS).filter(([, section]) => session.can(section.role ?? "viewer"));
  return h("aside.sidebar",
    h("a.brand", { href: "#/jobs" }, h("img", { src: "/console/mark.svg", alt: "" }), "Cutline"),
    h("nav", { "aria-label": "Sections" }, open.map(([route, section]) =>
      h("a", { href: `#/${route}`, "aria-current": route === current && "page" }, section.name))),
    h("div.account",
      h("div", h("strong", userText(name)), h("small.muted", `${role} · ${tenant ?? "all tenants"}`)),
      h("button", { type: "button", onclick: signOut }, "Sign out")));
}

function missingPage() {
  return [heading("Not found"), empty("There is no such page.", h("a", { href: "#/jobs" }, "Go to the jobs"))];
}

function askForKey(notice) {
  session.key = null;
  leave();
  document.title = "Sign in · Cutline";
  fill(document.body, signInPage(start, notice));
  document.querySelector("input").focus();
}

async function signOut() {
  try {
    await call("DELETE", "/console/session");
    askForKey();
  } catch (error) {
    document.querySelector("main").prepend(errorNote(new Error(`You are still signed in. ${error.message}`)));
  }
}

async function start() {
  try {
    session.key = await get("/v1/me");
  } catch (error) {
    if (error.status === 401) askForKey();
    else fill(document.body, h("main.centred", errorNote(error, start)));
  }
  show();
}

session.onLost = () => askForKey("Your session has ended, or its key was revoked.");
addEventListener("hashchange", show);
start();
