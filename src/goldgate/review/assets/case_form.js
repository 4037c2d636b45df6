// The form in which a case's expectations are edited. Each control writes straight into `form`.

const ORDERS = {
  exact: "Exactly these, in this order",
  any_order: "Exactly these, in any order",
  in_order_subset: "These in this order; others are allowed",
  any_order_subset: "These in any order; others are allowed",
};
const DETAILS = {
  subset: "The listed details must match; others are free",
  exact: "The listed details, and no others",
  ignore: "Details are not checked",
};
const DECLINING = {
  no: "It must answer",
  may: "It may answer or decline",
  must: "It must decline",
};

function textBox(holder, key, attributes = {}) {
  const box = el("textarea", { rows: 1, dir: "auto", ...attributes });
  box.value = holder[key];
  box.rows = Math.min(8, box.value.split("\n").length);
  box.addEventListener("input", () => (holder[key] = box.value));
  return box;
}

function choice(holder, key, options) {
  const select = el(
    "select",
    Object.entries(options).map(([value, text]) => el("option", { value }, text)),
  );
  select.value = holder[key];
  select.addEventListener("input", () => (holder[key] = select.value));
  return select;
}

function tick(holder, key, text) {
  const box = el("input", { type: "checkbox" });
  box.checked = holder[key];
  box.addEventListener("input", () => (holder[key] = box.checked));
  return el("label.tick", box, text);
}

function field(label, control, hint) {
  return el("label.field", el("b", label), hint && el("small", hint), control);
}

/** A part of the form that is drawn again when rows come or go. `focus` picks what gets the keys. */
function rows(selector, parts) {
  const node = el(selector);
  const change = (edit, focus) => () => {
    edit();
    replace(node, parts(change));
    [...node.querySelectorAll(focus)].at(-1)?.focus();
    node.dispatchEvent(new Event("input", { bubbles: true }));
  };
  return fill(node, [], [parts(change)]);
}

/** Its parts join the page only once it is open: a browser is slow to take in a form's controls. */
function foldedPart(selector, title, isOpen, parts) {
  const node = el(`details.${selector}`, { open: isOpen || null }, el("summary", title));
  const show = () => node.childElementCount === 1 && node.append(el("div.fields", parts()));
  if (isOpen) show();
  else node.addEventListener("toggle", show);
  return node;
}

function removeButton(what, onclick) {
  return el(
    "button.remove",
    { onclick, "aria-label": `Remove ${what}`, title: `Remove ${what}` },
    "×",
  );
}

function callEditor(call, remove) {
  const details = rows("div.arguments", (change) => [
    call.args.map((pair, at) =>
      el(
        "div.argument",
        textBox(pair, 0, {
          "aria-label": "Detail",
          placeholder: "Detail",
          class: "key",
          spellcheck: false,
        }),
        textBox(pair, 1, { "aria-label": "Value", placeholder: "Value", spellcheck: false }),
        removeButton(
          "this detail",
          change(() => call.args.splice(at, 1), ".link"),
        ),
      ),
    ),
    el("button.link", { onclick: change(() => call.args.push(["", ""]), ".key") }, "Add a detail"),
  ]);
  const name = {
    "aria-label": "Tool",
    placeholder: "Name of the tool",
    class: "tool",
    spellcheck: false,
  };
  return el(
    "div.call-editor",
    el("div.argument", textBox(call, "name", name), removeButton("this call", remove)),
    details,
  );
}

function callsEditor(part, made, order) {
  return rows("div.field.calls", (change) => {
    const set = (calls) => Object.assign(part, { calls, checks_calls: true });
    const mode = { value: !part.checks_calls ? "free" : part.calls.length ? "listed" : "none" };
    const select = choice(mode, "value", {
      free: "Not checked",
      listed: "It must make these calls",
      none: part.ignore_tools.trim()
        ? "None, apart from the tools to ignore"
        : "It must make no call",
    });
    const blank = () => ({ name: "", args: [] });
    const choose = () => {
      if (mode.value === "free") part.checks_calls = false;
      else if (mode.value === "none") set([]);
      else set(part.calls.length ? part.calls : made.length ? structuredClone(made) : [blank()]);
    };
    select.addEventListener("input", change(choose, ".mode"));
    select.classList.add("mode");
    return [
      field("Tool calls", select),
      mode.value === "listed" && [
        part.calls.map((call, at) =>
          callEditor(
            call,
            change(() => part.calls.splice(at, 1), ".mode"),
          ),
        ),
        el(
          "button.link",
          { onclick: change(() => part.calls.push(blank()), ".tool") },
          "Add a call",
        ),
        order?.(),
      ],
    ];
  });
}

function referencesEditor(part) {
  return rows("div.field", (change) => {
    const texts = part.reference_answer;
    return [
      texts.map((_, at) =>
        at
          ? field("Another right answer", textBox(texts, at))
          : field(
              "A right answer",
              textBox(texts, at),
              "A judge compares the meaning, not the words.",
            ),
      ),
      texts.at(-1) &&
        el("button.link", { onclick: change(() => texts.push(""), "textarea") }, "Add another"),
    ];
  });
}

/** The fields that say something come first, and the rest wait behind "More". */
function expectationFields(part, made, { order, extras = [], isTurn = false } = {}) {
  if (!part.reference_answer.length) part.reference_answer.push("");
  const lines = (key, label, hint) => [part[key], field(label, textBox(part, key), hint)];
  const facts = textBox(part, "expected_facts", { class: "facts-box" });
  // Writing the right answer is the easiest way to begin on a question that expects nothing.
  const isConversation = isTurn || part.turns.length > 0 || part.scenario;
  const isBlank = !isConversation && !part.expected_facts && !part.checks_calls;
  const all = [
    [
      true,
      field(
        `The ${part.turns?.length ? "assistant" : "answer"} must say`,
        facts,
        "One fact a line. Put OR between wordings that are equally good.",
      ),
    ],
    [
      part.forbidden_facts || !isTurn,
      field(
        `The ${part.turns?.length ? "assistant" : "answer"} must not say`,
        textBox(part, "forbidden_facts"),
        "One a line.",
      ),
    ],
    [part.reference_answer[0] || isBlank, referencesEditor(part)],
    [part.checks_calls || made.length, callsEditor(part, made, order)],
    lines("must_not_call", "Tools it must never use", "One a line."),
    lines(
      "ignore_tools",
      "Tools to ignore",
      "It may use these freely. One a line; * stands for any letters.",
    ),
    lines("sources", "Documents it must find", "One a line."),
    lines("rubric", "What else a good answer does", "In your own words, for a judge to check."),
    [part.declining !== "no", field("Declining", choice(part, "declining", DECLINING))],
    ...extras,
  ];
  const those = (wanted) =>
    all.filter(([shown]) => Boolean(shown) === wanted).map(([, node]) => node);
  const rest = those(false);
  return [those(true), rest.length > 0 && foldedPart("rest", "More", false, () => rest)];
}

/** Folded, unless something is expected of it. */
function turnEditor(turn, at) {
  const { query, declining, ...stated } = turn;
  const expects = declining !== "no" || Object.values(stated).flat().some(Boolean);
  return foldedPart(
    "turn",
    [el("b", `Turn ${at + 1}`), " ", el("span.muted", query)],
    expects,
    () => [
      field("The user says", textBox(turn, "query")),
      expectationFields(turn, [], { isTurn: true }),
    ],
  );
}

function caseForm(form, item) {
  const order = () => field("Order", choice(form, "trajectory_match_mode", ORDERS));
  const asks = form.turns.length === 0 && !form.scenario;
  const extras = [
    [form.args_match !== "subset", field("Details of calls", choice(form, "args_match", DETAILS))],
    [false, field("Group", textBox(form, "group"), "Reports count each group apart.")],
    [form.notes && !item.check.verdict, field("Notes", textBox(form, "notes"))],
    [form.critical, tick(form, "critical", "Critical: any failure of this case blocks a change")],
  ];
  return [
    asks && field("Question", textBox(form, "query")),
    form.scenario && field("Scenario", textBox(form, "scenario"), "What the simulated user wants."),
    form.turns.length > 0 && el("h5", "For the whole conversation"),
    expectationFields(form, item.made_calls, { order, extras }),
    form.turns.length > 0 && el("h5", "For each turn"),
    form.turns.map(turnEditor),
    item.fixed.length > 0 &&
      el(
        "div.fixed",
        el("small", "Also in this case, and edited in its file:"),
        drawers.facts({ pairs: item.fixed }),
      ),
  ];
}

/** Without the empty box that the form offers for a first right answer. */
function filledIn(form) {
  const tidy = (part) => ({ ...part, reference_answer: part.reference_answer.filter(Boolean) });
  return structuredClone({ ...tidy(form), turns: form.turns.map(tidy) });
}
