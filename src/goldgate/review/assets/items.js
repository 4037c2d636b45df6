// One item of each queue: what it shows, and what can be decided about it.
// Each view returns its `body`, its `actions`, and any `inputs` that stand beside them.

const TYPING_PAUSE = 150;

/** What the person has typed and not yet saved, by queue and id. It outlives moving about. */
const unsaved = new Map();

/** Text in which `this` is code. */
function withCode(text) {
  return text.split("`").map((part, at) => (at % 2 ? el("code", part) : part));
}

function same(first, second) {
  return JSON.stringify(first) === JSON.stringify(second);
}

function heading(item, ...rest) {
  const { title, status, tone } = item.line;
  return el("header", el("h3", title, status && badge(status, tone)), rest);
}

function quotation(title, ...texts) {
  const quoted = (text) => el("p.answer", { dir: "auto" }, text || "(empty)");
  return el(
    `section.panel.${title === "Answer" ? "graded" : ""}`,
    el("h2", title),
    texts.map(quoted),
  );
}

function caseView(queue, item) {
  const { id, waits, status } = item.line;
  const key = `${queue} ${id}`;
  // Only the fields that were edited are kept, so those changed elsewhere meanwhile show through.
  let form = structuredClone({ ...item.form, ...unsaved.get(key) });
  let [timer, checks, check] = [0, 0, item.check];
  const [run, verdict, fields] = [
    el("div.run"),
    el("div.checked", { role: "status" }),
    el("fieldset.form"),
  ];
  const discard = el("button.link", { onclick: () => start(item.form) }, "Discard my edits");

  function showCheck() {
    const [text, tone] = check.verdict ?? [];
    const judge =
      check.needs_judge && el("button.link", { onclick: () => recheck("judge") }, "Ask the judge");
    const obstacles = check.obstacles.map((each) => el("span.warn", each));
    replace(verdict, !obstacles.length && text && el(`b.${tone}`, text), obstacles, judge);
    const opened = new Set(
      [...run.querySelectorAll("details[open]")].map((each) => each.className),
    );
    const folder = (name, title, parts) => foldedPart(name, title, opened.has(name), parts);
    const problems = (found) => found.length > 0 && drawers.problems({ problems: found });
    if (!text) {
      const why = item.form.notes || "Its run is not on this computer, or it has not been run yet.";
      return replace(run, el("h4", "No run to show"), el("p.muted", why));
    }
    replace(
      run,
      el("h4", item.source),
      problems(check.failures),
      check.asked && quotation("Question", check.asked),
      draw(check.blocks),
      check.errors.length > 0 &&
        folder("errors", "What could not be checked", () => problems(check.errors)),
      folder("technical", "Technical details", () => draw(check.details)),
    );
  }

  async function recheck(action = "") {
    const number = ++checks;
    if (action) replace(verdict, el("span.muted", "Asking the judge…"));
    const answer = await api(`${queue}/check`, { id, action, form: filledIn(form) }).catch(
      (error) => ({ ...check, obstacles: [error.message] }),
    );
    if (number !== checks) return;
    [check, timer] = [answer, 0];
    showCheck();
  }

  function edited() {
    const changes = Object.entries(filledIn(form)).filter(
      ([name, value]) => !same(value, item.form[name]),
    );
    if (changes.length) unsaved.set(key, Object.fromEntries(changes));
    else unsaved.delete(key);
    discard.hidden = !changes.length;
    drawLines();
    clearTimeout(timer);
    checks++;
    timer = setTimeout(recheck, TYPING_PAUSE);
  }

  function start(from) {
    form = structuredClone(from);
    replace(fields, caseForm(form, item));
    fields.querySelector("textarea").focus();
    edited();
  }

  replace(fields, { oninput: edited }, caseForm(form, item));
  fields.disabled = Boolean(item.read_only);
  discard.hidden = true;
  showCheck();
  if (unsaved.has(key)) edited();

  const send = (action, more) => () => {
    const mayLack = action === "reject" || (action === "save" && status === "draft");
    // Until the check of the latest edit is back, its obstacles are out of date.
    if (!mayLack && !timer && check.obstacles.length) return refuse(check.obstacles.join(" "));
    decide(item, { action, form: action === "reject" ? null : filledIn(form) }, more);
  };
  const save = {
    label: waits ? "Save for later" : "Save",
    key: "s",
    run: send("save", { stay: true }),
  };
  let [actions, task] = [[save], "Change what a good answer must say or do, then save."];
  if (queue === "runs") {
    actions = [{ label: "Add as a case", key: "a", run: send("add") }];
    task = "Say what should have happened, and this question will be tested from now on.";
  } else if (waits) {
    const reject = { label: "Reject", key: "r", tone: "bad", run: send("reject") };
    actions = [{ label: "Approve", key: "a", run: send("approve") }, reject, save];
    task = item.check.obstacles.length
      ? "Say what a good answer must say or do, then approve."
      : "Would every good answer meet these expectations? Correct them if not, then approve.";
    task += " Rejecting removes the case.";
  }
  const proposal =
    item.proposed &&
    !same(item.proposed, item.form) &&
    el("button.link", { onclick: () => start(item.proposed) }, "Start from what this run did");
  const expectations = el("div.run.expectations", el("h4", "What is expected"), proposal, fields);
  const jump = el(
    "button.link.jump",
    { onclick: () => expectations.scrollIntoView() },
    "Go to the expectations ↓",
  );
  return {
    body: [
      heading(item, el("p.task", withCode(item.read_only || task), jump)),
      el("div.sides", run, expectations),
      el("p.about", item.about),
    ],
    actions: item.read_only ? [] : actions,
    inputs: [verdict, discard],
    edit: () => fields.querySelector(".facts-box").focus(),
  };
}

function noteBox(queue, item, label) {
  const key = `${queue} ${item.line.id}`;
  const box = el("input.note", {
    type: "text",
    "aria-label": label,
    placeholder: label,
    maxlength: item.longest_note,
  });
  box.value = unsaved.get(key) ?? item.note ?? "";
  box.addEventListener("input", () => {
    if (box.value === (item.note ?? "")) unsaved.delete(key);
    else unsaved.set(key, box.value);
    drawLines();
  });
  // Enter gives the keys back to the page, so that the next one decides.
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing) leaveField();
  });
  return box;
}

function labelView(queue, item) {
  const note = noteBox(queue, item, "Note (optional)");
  const send = (action) => () => decide(item, { action, note: note.value });
  // A note that is added after the label has no later decision to be saved with.
  note.addEventListener("keydown", (event) => {
    const { id, waits, status } = item.line;
    if (event.key === "Enter" && !event.isComposing && !waits && unsaved.has(`${queue} ${id}`))
      decide(item, { action: status, note: note.value }, { stay: true });
  });
  // What is graded stands on one side, and what it is graded by on the other.
  const spoken = {
    Query: "Question",
    Answer: "Answer",
    User: "User",
    Assistant: "Assistant",
    "Tool call": "Tool call",
  };
  const graded = item.texts.filter(([title]) => Object.hasOwn(spoken, title));
  const standard = new Map(item.rubric ? [["How to grade", [item.rubric]]] : []);
  for (const [title, text] of item.texts.filter((each) => !graded.includes(each))) {
    standard.set(title, [...(standard.get(title) ?? []), text]);
  }
  const task = "Give your own verdict. The judge's is hidden, so that it cannot sway you.";
  return {
    body: [
      heading(item, el("p.task", task)),
      el(
        "div.sides.reading",
        el(
          "div.run",
          el("h4", "What was said"),
          graded.map(([title, text]) => quotation(spoken[title], text)),
        ),
        standard.size > 0 &&
          el(
            "div.run",
            el("h4", "What to go by"),
            [...standard].map(([title, texts]) => quotation(title, ...texts)),
          ),
      ),
    ],
    actions: [
      { label: "Pass", key: "p", tone: "good", run: send("pass") },
      { label: "Fail", key: "f", tone: "bad", run: send("fail") },
    ],
    inputs: [el("b.question", item.question), note],
    edit: () => note.focus(),
    hasDefault: false,
  };
}

function changeView(queue, item) {
  const { id, group, status } = item.line;
  const note = noteBox(queue, item, "Why is it intended, or what is wrong?");
  const alike = shown.lines.filter(
    (each) => each.group === group && (each.waits || each.id === id),
  );
  const scope = { all: false };
  const send = (action) => {
    const ids = scope.all ? alike.map((each) => each.id) : [id];
    decide(item, { action, note: note.value, whole_group: scope.all }, { ids });
  };
  let isAsked = false;
  const accept = () => {
    if (note.value.trim()) return send("accept");
    isAsked = true;
    say("Say why this change is intended, then press Enter.");
    note.focus();
  };
  note.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && isAsked && !event.isComposing && !event.ctrlKey && !event.metaKey)
      accept();
  });
  const actions = [
    { label: "Accept", key: "a", run: accept },
    status !== "bug" && { label: "Mark as a bug", key: "b", tone: "bad", run: () => send("bug") },
  ];
  const all = alike.length > 1 && tick(scope, "all", `All ${counted(alike.length)} in this group`);
  const isAccepted = status === "accepted";
  const task = isAccepted
    ? `Accepted: ${item.note}`
    : "Is this change intended? Once accepted, it no longer blocks a release.";
  const edit =
    item.asked &&
    el("button.link", { onclick: () => go("cases", id) }, "Edit what this case expects");
  return {
    body: [
      heading(
        item,
        item.asked && el("p.asked", { dir: "auto" }, item.asked),
        el("p.task", task, edit && [" ", edit]),
      ),
      el("div.run", draw(item.blocks)),
    ],
    actions: isAccepted ? [] : actions.filter(Boolean),
    inputs: isAccepted ? [] : [note, all],
    edit: () => note.focus(),
    keys: all && { g: () => all.click() },
  };
}
