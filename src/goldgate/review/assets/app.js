// The queues, their lists, saving and undoing, and the keys.

const LINES_AT_ONCE = 100;
const FETCHED_AHEAD = 3;
const ADDRESS_PAUSE = 1000;
const KEYS = [
  ["j  k", "Next and previous item"],
  ["a", "Approve a draft, add a run as a case, or accept a change"],
  ["r  s", "Reject a draft; save a case"],
  ["p  f", "Label an answer pass or fail"],
  ["b  g", "Mark a change as a bug; decide for its whole group"],
  ["e", "Edit the expectations, or write a note"],
  ["Esc", "Leave a field, so that these keys work again"],
  ["Ctrl+Enter", "Approve, add, accept or save from within a field"],
  ["u", "Undo"],
  ["/", "Search"],
  ["1  2  3", "Cases, Labels, Changes"],
];
const TABS = { Cases: ["drafts", "cases", "runs"], Labels: ["labels"], Changes: ["changes"] };
const LISTS = {
  drafts: { queue: "cases", name: "To review", view: caseView, keeps: (line) => line.waits },
  cases: { queue: "cases", name: "All cases", view: caseView },
  runs: { queue: "runs", name: "From a run", view: caseView },
  labels: { queue: "labels", view: labelView },
  changes: { queue: "changes", view: changeView },
};

/** The report's blocks link the ids that are in this. Here they stay plain text. */
const list = new Set();
const token = new URLSearchParams(location.search).get("token");
/** By queue, the server's latest listing. */
const listings = {};
const fetched = new Map();
/** This tab's decisions, latest last. A reload keeps them. */
const undoable = JSON.parse(sessionStorage.getItem(token) ?? "[]");
const shown = { name: "", lines: [], found: [], from: 0, to: 0, id: null, view: null };
let saving = Promise.resolve();
let pending = 0;
let undoing = 0;
let openings = 0;
let addressTimer = 0;

const tabs = el("nav.tabs", { "aria-label": "Queues" });
const chips = el("div.chips");
const search = el("input", {
  type: "search",
  placeholder: "Search",
  "aria-label": "Search",
  oninput: () => filter(),
});
const progress = el("span.count");
const agreement = el("p.agreement");
const items = el("ul.items");
const reading = el("div.detail", { tabindex: -1 });
const bar = el("div.actions");
const message = el("span.message", { role: "status" });
const undoButton = el(
  "button.chip",
  { onclick: undo, hidden: !undoable.length },
  "Undo ",
  el("kbd", { "aria-hidden": true }, "u"),
);
const alerts = el("div.alerts", { role: "alert" });
const panel = el(
  "section.panel.browser",
  el("div.toolbar", chips, search, progress),
  agreement,
  el("div.split", items, el("div.work", reading, bar)),
);
const help = el(
  "dialog.panel",
  { "aria-label": "Keys" },
  el("h2", "Keys"),
  el(
    "dl.facts",
    KEYS.map(([keys, text]) => [
      el(
        "dt",
        keys.split("  ").map((key) => el("kbd", key)),
      ),
      el("dd", text),
    ]),
  ),
  el("button.chip", { onclick: () => help.close() }, "Close"),
);

async function api(path, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const request = body ? { method: "POST", body: JSON.stringify(body), headers } : { headers };
  const reply = await fetch(`/api/${path}`, request).catch(() => null);
  if (!reply || reply.status === 401) {
    throw new Error(
      "The review has stopped. Run `goldgate review` again, and open the address that it prints.",
    );
  }
  if (reply.ok) return reply.json();
  const isJson = reply.headers.get("Content-Type") === "application/json";
  throw new Error(isJson ? (await reply.json()).error : await reply.text());
}

function say(text, tone = "") {
  replace(message, el(`span.${tone}`, withCode(text)));
}

function refuse(text) {
  say(text, "bad");
}

/** It stays until it is dismissed, since the person may be several items further on by now. */
function alertOf(title, error, open) {
  const button = (text, then) =>
    el("button.link", { onclick: () => (node.remove(), then?.(), leaveField()) }, text);
  const node = el(
    "div.finding.bad",
    el("b", title, " "),
    withCode(error.message),
    open && button("Open it", open),
    button("Dismiss"),
  );
  alerts.append(node);
  return node;
}

function leaveField() {
  reading.focus({ preventScroll: true });
}

// Lists

async function load(queue) {
  const listing = await api(queue).catch((error) => ({
    lines: [],
    empty: error.message,
    failed: true,
  }));
  listings[queue] = listing;
  for (const key of fetched.keys()) if (key.startsWith(`${queue} `)) fetched.delete(key);
  return listing;
}

function waiting(queue) {
  return listings[queue]?.lines.filter((line) => line.waits).length ?? 0;
}

/** Opens a list as the files have it now, at an item or else at the first that waits. */
async function go(name, id) {
  const opening = ++openings;
  Object.assign(shown, { view: null, id: null });
  panel.setAttribute("aria-busy", true);
  await saving;
  const { lines } = await load(LISTS[name].queue);
  if (opening !== openings) return;
  panel.removeAttribute("aria-busy");
  const keeps = LISTS[name].keeps ?? (() => true);
  Object.assign(shown, { name, lines: lines.filter((line) => keeps(line) || line.id === id) });
  search.value = "";
  filter(id);
  keepAddress();
  if (shown.id !== null) panel.classList.add("open");
  leaveField();
}

function filter(wanted) {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ title, text, status, group }) => {
    const all = `${title} ${text} ${status} ${group}`.toLowerCase();
    return words.every((word) => all.includes(word));
  };
  const found = (shown.found = words.length ? shown.lines.filter(matches) : shown.lines);
  const first =
    found.find((line) => line.id === wanted) ??
    (shown.name === "cases" ? null : found.find((line) => line.waits));
  const isDone = !first && !words.length && !["cases", "runs"].includes(shown.name);
  shown.to = 0;
  panel.classList.remove("open");
  drawCounts();
  open(isDone ? null : ((first ?? found[0])?.id ?? null));
}

/** Drawn in place, so that a button that has the focus keeps it. */
function drawCounts() {
  const { queue } = LISTS[shown.name] ?? {};
  if (!queue) return;
  const count = (number) => number > 0 && el("span.badge.warn", counted(number));
  Object.entries(TABS).forEach(([title, names], at) => {
    const button = tabs.children[at];
    button.setAttribute("aria-current", names.includes(shown.name));
    replace(button, title, count(waiting(LISTS[names[0]].queue)));
  });
  chips.hidden = !TABS.Cases.includes(shown.name);
  TABS.Cases.forEach((name, at) => {
    const lines = listings[LISTS[name].queue]?.lines.filter(
      LISTS[name].keeps ?? ((line) => !line.removed),
    );
    chips.children[at].setAttribute("aria-pressed", name === shown.name);
    replace(
      chips.children[at],
      LISTS[name].name,
      lines && el("span.count", " ", counted(lines.length)),
    );
  });
  const left = shown.lines.filter((line) => line.waits).length;
  const isCounted = shown.lines.length > 0 && !["cases", "runs"].includes(shown.name);
  replace(
    progress,
    isCounted && `${counted(shown.lines.length - left)} of ${counted(shown.lines.length)} done`,
  );
  replace(agreement, withCode((listings[queue].agreement ?? []).join(" ")));
}

/** A line's element, brought up to date. */
function lineNode(line) {
  const isOpen = line.id === shown.id;
  const isEdited = unsaved.has(`${LISTS[shown.name].queue} ${line.id}`);
  const state = `${isOpen} ${isEdited} ${line.tone} ${line.status} ${line.text}`;
  line.node ??= el("li", el("button.item", { onclick: () => enter(line.id) }));
  if (line.state !== state) {
    replace(
      line.node.firstChild,
      { "aria-current": isOpen, tabindex: isOpen ? 0 : -1 },
      el(
        "span.title",
        el("b", line.title),
        isEdited && badge("not saved", "bad"),
        line.status && badge(line.status, line.tone),
      ),
      el("span.text", line.text),
    );
  }
  line.state = state;
  return line.node;
}

/** Only the lines around the open one, so that a long list costs no more than a short one. */
function drawLines() {
  const at = Math.max(
    0,
    shown.found.findIndex((line) => line.id === shown.id),
  );
  if (at < shown.from || at >= shown.to) {
    shown.from = at < LINES_AT_ONCE ? 0 : at - 10;
    shown.to = shown.from + LINES_AT_ONCE;
  }
  const [from, to] = [shown.from, Math.min(shown.to, shown.found.length)];
  const widen = (text, change) => {
    const onclick = () => {
      const top = items.scrollTop;
      Object.assign(shown, change);
      drawLines();
      items.scrollTop = top;
    };
    return el("li.last", el("button.link", { onclick, tabindex: -1 }, text));
  };
  const entry = (line, index, lines) => [
    line.group && line.group !== lines[index - 1]?.group && el("li.group", line.group),
    lineNode(line),
  ];
  // Moving on leaves most lines as they are, and to put them back would lay them all out again.
  const range = [shown.found, from, to];
  const isDrawn = range.every((part, index) => part === shown.drawn?.[index]);
  shown.drawn = range;
  if (isDrawn) return shown.found.slice(from, to).forEach(lineNode);
  const { footnote } = listings[LISTS[shown.name].queue];
  replace(
    items,
    from > 0 && widen(`${counted(from)} earlier`, { from: Math.max(0, from - LINES_AT_ONCE) }),
    shown.found.slice(from, to).map(entry),
    to < shown.found.length &&
      widen(`${counted(shown.found.length - to)} more`, { to: to + LINES_AT_ONCE }),
    to > 0 && footnote ? el("li.last", footnote) : null,
  );
}

// Items

/** For a reload. It waits for a pause, since it costs the browser as much as drawing an item. */
function keepAddress() {
  const place = new URLSearchParams({
    list: shown.name,
    ...(shown.id !== null && { id: shown.id }),
  });
  history.replaceState(null, "", `#${place}`);
}

/** A hidden tab paints nothing, so the wait has a limit. */
function painted() {
  return new Promise((done) => {
    requestAnimationFrame(() => setTimeout(done));
    setTimeout(done, 100);
  });
}

function fetchItem(queue, id) {
  const key = `${queue} ${id}`;
  if (!fetched.has(key))
    fetched.set(
      key,
      api(`${queue}/item`, { id }).catch((error) => ({ error })),
    );
  return fetched.get(key);
}

/** The lines that wait, from after the open one round to before it. */
function ahead() {
  const at = shown.found.findIndex((line) => line.id === shown.id);
  return [...shown.found.slice(at + 1), ...shown.found.slice(0, Math.max(0, at))].filter(
    (line) => line.waits,
  );
}

function enter(id) {
  panel.classList.add("open");
  open(id);
  leaveField();
}

function step(by) {
  const at = shown.found.findIndex((line) => line.id === shown.id);
  const line = shown.found[at + by];
  if (line) enter(line.id);
}

async function open(id) {
  const opening = ++openings;
  const { queue, view } = LISTS[shown.name];
  Object.assign(shown, { id, view: null });
  // A refusal is about the item that was open.
  if (message.querySelector(".bad")) say("");
  clearTimeout(addressTimer);
  addressTimer = setTimeout(keepAddress, ADDRESS_PAUSE);
  drawLines();
  requestAnimationFrame(() =>
    items.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" }),
  );
  if (id === null) return present({ body: nothingOpen(), actions: [] });
  const line = shown.found.find((each) => each.id === id);
  if (line.saving) await saving;
  const item = line.removed ? null : await fetchItem(queue, id);
  if (opening !== openings) return;
  if (!item) {
    present({
      body: [
        heading({ line }),
        el("p.task", line.text),
        el("p.muted", "This is decided. Undo takes it back."),
      ],
      actions: [],
    });
  } else if (item.error) {
    fetched.delete(`${queue} ${id}`);
    present({ body: el("p.finding.bad", withCode(item.error.message)), actions: [] });
  } else present(view(queue, item));
  await painted();
  if (opening !== openings) return;
  const at = shown.found.indexOf(line);
  for (const next of [
    ...ahead().slice(0, FETCHED_AHEAD),
    ...shown.found.slice(at + 1, at + 1 + FETCHED_AHEAD),
  ]) {
    if (!next.removed && !next.saving) fetchItem(queue, next.id);
  }
}

function nothingOpen() {
  const listing = listings[LISTS[shown.name].queue];
  const told = (title, ...rest) => el("div.empty", el("h3", title), rest);
  if (listing.failed)
    return told(
      "This cannot be read",
      el("p.finding.bad", withCode(listing.empty)),
      el("button.chip", { onclick: () => go(shown.name) }, "Try again"),
    );
  if (search.value.trim() && !shown.found.length) return told("Nothing matches this search");
  if (!listing.lines.length) return told("Nothing here", el("p", withCode(listing.empty)));
  if (shown.lines.some((line) => unsaved.has(`${LISTS[shown.name].queue} ${line.id}`)))
    return told(
      "Some edits are not saved",
      el("p", "Open the items marked “not saved” in the list, and save or discard the edits."),
    );
  const sampleMore = () =>
    api("labels/more", { id: "" }).then(
      () => go("labels"),
      (error) => refuse(error.message),
    );
  return told(
    shown.lines.length ? "All done" : "No case waits for review",
    el(
      "p",
      shown.lines.length
        ? "Your decisions are in the project's files, ready to be committed."
        : "You can still read and edit those under All cases.",
    ),
    listing.more > 0 && el("button.chip", { onclick: sampleMore }, `Label ${listing.more} more`),
  );
}

function present(view) {
  shown.view = view;
  const hadFocus = reading.contains(document.activeElement) || bar.contains(document.activeElement);
  const back = () => {
    panel.classList.remove("open");
    items.querySelector("[aria-current=true]")?.focus();
  };
  const button = ({ label, key, tone, run }, at) =>
    el(
      `button.action.${tone ?? (at ? "" : "first")}`,
      // The second click of a double click would land on the next item.
      {
        onclick: (event) => event.detail < 2 && shown.view === view && run(),
        "aria-keyshortcuts": key,
      },
      label,
      el("kbd", { "aria-hidden": true }, key),
    );
  const skip = { label: "Next", key: "j", tone: "plain", run: () => step(1) };
  replace(
    reading,
    shown.id !== null && el("button.link.back", { onclick: back }, "← Back to the list"),
    view.body,
  );
  replace(
    bar,
    shown.id !== null && [
      el("div.inputs", view.inputs),
      el("div.buttons", [...view.actions, skip].map(button)),
    ],
  );
  panel.classList.toggle("bare", !shown.lines.length);
  panel.classList.toggle("idle", shown.id === null);
  reading.scrollTop = 0;
  if (hadFocus) leaveField();
}

// Decisions

/** Shows the next item at once, and saves behind it. Decisions reach the server in their order. */
function decide(item, decision, { stay = false, ids = [item.line.id] } = {}) {
  // A key right after Undo is meant for the item that comes back, not for the one still shown.
  if (undoing) return;
  const { name } = shown;
  const { queue } = LISTS[name];
  const { id, title } = item.line;
  const key = `${queue} ${id}`;
  const chosen = new Set(ids);
  const lines = shown.lines.filter((line) => chosen.has(line.id));
  const before = lines.map(({ id, status, tone, waits }) => ({ id, status, tone, waits }));
  const typed = unsaved.get(key);
  unsaved.delete(key);
  for (const line of lines)
    Object.assign(line, { status: "saving…", tone: "muted", waits: false, saving: true });
  pending++;
  say("Saving…", "muted");
  saving = saving.then(async () => {
    let after = before;
    await painted();
    try {
      const saved = await api(`${queue}/decide`, { id, version: item.version, ...decision });
      after = saved.lines;
      undoable.push({ name, id, typed, number: saved.undo });
      for (const node of [...alerts.children]) if (node.dataset.key === key) node.remove();
      say(saved.message);
    } catch (error) {
      if (typed) unsaved.set(key, typed);
      say("");
      alertOf(`${title} was not saved.`, error, () => go(name, id)).dataset.key = key;
    }
    const byId = new Map(after.map((line) => [line.id, line]));
    for (const line of new Set([...lines, ...listings[queue].lines])) {
      if (!byId.has(line.id) && !chosen.has(line.id)) continue;
      Object.assign(line, byId.get(line.id) ?? before.find((each) => each.id === line.id), {
        saving: false,
      });
      fetched.delete(`${queue} ${line.id}`);
    }
    if (queue === "labels")
      Object.assign(listings.labels, await api("labels/agreement").catch(() => null));
    if (queue === "runs") load("cases").then(drawCounts);
    pending--;
    keepUndoable();
    drawCounts();
    drawLines();
    if (shown.name === name && shown.id === null && after === before) open(id);
  });
  open(stay ? id : (ahead()[0]?.id ?? null));
  leaveField();
}

function keepUndoable() {
  undoButton.hidden = !undoable.length;
  sessionStorage.setItem(
    token,
    JSON.stringify(undoable.slice(-100).map((each) => ({ ...each, typed: null }))),
  );
}

function undo() {
  undoing++;
  saving = saving.then(async () => {
    const last = undoable.pop();
    if (!last) return say("There is nothing to undo.");
    try {
      say((await api("undo", { id: last.number })).message);
      if (last.typed) unsaved.set(`${LISTS[last.name].queue} ${last.id}`, last.typed);
      go(last.name, last.id);
    } catch (error) {
      alertOf("Nothing was undone.", error);
    }
    keepUndoable();
  });
  saving = saving.finally(() => undoing--);
}

function onKey(event) {
  const { view } = shown;
  if (help.open || event.altKey || event.isComposing) return;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter" && !event.repeat && view?.hasDefault !== false)
      view?.actions[0]?.run();
    return;
  }
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    if (event.target === search && event.key === "Enter" && shown.id !== null) enter(shown.id);
    else if (event.key === "Escape") leaveField();
    return;
  }
  const moves = { j: () => step(1), k: () => step(-1) };
  const others = {
    ...view?.keys,
    ...Object.fromEntries((view?.actions ?? []).map(({ key, run }) => [key, run])),
    ...Object.fromEntries([...tabs.children].map((tab, at) => [at + 1, () => tab.click()])),
    e: view?.edit,
    u: undo,
    "/": () => (panel.classList.remove("open"), search.focus()),
    "?": () => help.showModal(),
  };
  // A key that is held down must not decide on items that nobody has seen.
  const run = moves[event.key] ?? (!event.repeat && others[event.key]);
  if (!run) return;
  event.preventDefault();
  run();
}

async function start() {
  const firstOf = (names) => (names.length > 1 && !waiting("cases") ? names[1] : names[0]);
  fill(
    tabs,
    [],
    Object.values(TABS).map((names) => el("button", { onclick: () => go(firstOf(names)) })),
  );
  fill(
    chips,
    [],
    TABS.Cases.map((name) => el("button.chip", { onclick: () => go(name) })),
  );
  const keys = el("button.chip.help", { onclick: () => help.showModal() }, "Keys");
  document.querySelector(".masthead").append(keys, themeButton());
  const main = document.querySelector("main");
  replace(main, el("p.empty", "Reading the project's files…"));
  const address = new URLSearchParams(location.hash.slice(1));
  const loading = Object.fromEntries(
    ["cases", "changes", "labels", "runs"].map((queue) => [queue, load(queue).then(drawCounts)]),
  );
  let name = Object.hasOwn(LISTS, address.get("list")) && address.get("list");
  for (const each of ["drafts", "changes"]) {
    if (!name) await loading[LISTS[each].queue];
    name ||= waiting(LISTS[each].queue) > 0 && each;
  }
  await go(name || "cases", address.get("id"));
  replace(main, el("div.top", tabs, el("div.status", message, undoButton)), alerts, panel, help);
  leaveField();
  document.addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => {
    if (pending || unsaved.size) event.preventDefault();
  });
}

start();
