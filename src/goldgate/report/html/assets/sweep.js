// A sweep. Every position of its controls is a setting that was really run.

/** Each control is its node, and a function that shows a value. */
const CONTROLS = {
  switch(values, set) {
    const input = el("input", { type: "checkbox", role: "switch" });
    input.addEventListener("change", () => set(String(input.checked)));
    return [input, (value) => (input.checked = value === "true")];
  },

  slider(values, set) {
    const input = el("input", { type: "range", min: 0, max: values.length - 1, step: 1 });
    input.addEventListener("input", () => set(values[input.value]));
    const show = (value) => {
      input.value = values.indexOf(value);
      input.setAttribute("aria-valuetext", value);
    };
    return [[input, el("span.stops", { "aria-hidden": true }, stops(values))], show];
  },

  choice(values, set) {
    const input = el("select", values.map((value) => el("option", value)));
    input.addEventListener("change", () => set(values[input.selectedIndex]));
    return [input, (value) => (input.selectedIndex = values.indexOf(value))];
  },
};

function stops(values) {
  const shown = values.length > 7 || values.join("  ").length > 42 ? [values[0], values.at(-1)] : values;
  return shown.map((value) => el("span", value));
}

/** Of the settings that were run with this value, the one most like the chosen. */
function nearest(settings, chosen, option, value) {
  const likeness = ({ point }) => point.filter((each, at) => each === chosen.point[at]).length;
  return settings
    .filter((setting) => setting.ran && setting.point[option] === value)
    .reduce((best, setting) => (likeness(setting) > likeness(best) ? setting : best));
}

drawers.sweep = ({ controls, settings, axes, headers }) => {
  let chosen = settings[0];
  const notice = el("p.notice", { role: "status" });
  const picture = el("div");
  const scorecard = el("div.scorecard");

  const set = (option, value) => {
    const setting = nearest(settings, chosen, option, value);
    const moved = controls.filter((_, at) => at !== option && setting.point[at] !== chosen.point[at]);
    choose(setting);
    if (!moved.length) return;
    const names = moved.map((control) => control.name).join(", ");
    replace(notice, `That combination was not run. The nearest also changes ${names}.`);
  };
  const knobs = controls.map(({ name, kind, values }, option) => {
    const [input, show] = CONTROLS[kind](values, (value) => set(option, value));
    const output = el("code", { "aria-hidden": true });
    const node = el(`label.control.${kind}`, el("span", name), kind !== "choice" && output, input);
    const update = (value) => {
      show(value);
      replace(output, value);
    };
    return { node, update };
  });

  const presets = new Map([[settings[0], settings[0].name]]);
  for (const setting of settings) {
    const isNew = setting.preset && ![...presets.values()].includes(setting.preset);
    if (isNew) presets.set(setting, setting.preset);
  }
  const chips = [...presets].map(([setting, name]) => {
    const node = el("button.chip", { onclick: () => choose(setting) }, name);
    return { node, holds: () => chosen === setting || (setting.preset && chosen.preset === name) };
  });

  const rows = settings.map((setting) => {
    const name = el("button.link", { onclick: () => choose(setting) }, setting.name);
    const star = setting.best && el("span.star", { title: "A best trade-off" }, " ★");
    return tableRow(headers, [[name, star], ...setting.row.map(content)]);
  });

  const every = tableOf(headers, el("tbody", rows));

  /** `isRestored` when the address names the setting, and so holds the list's state too. */
  function choose(setting, isRestored = false) {
    if (!isRestored) address.set("setting", setting === settings[0] ? null : setting.name, true);
    chosen = setting;
    replace(notice);
    knobs.forEach(({ update }, at) => update(setting.point[at]));
    chips.forEach(({ node, holds }) => node.setAttribute("aria-pressed", Boolean(holds())));
    rows.forEach((row, at) => row.setAttribute("aria-current", settings[at] === setting));
    const { offsetTop } = rows[settings.indexOf(setting)];
    const isHidden = Math.abs(offsetTop - every.scrollTop - every.clientHeight / 2) > 60;
    if (isHidden && !every.matches(":hover")) every.scrollTop = offsetTop - every.clientHeight / 2;
    replace(picture, plot(axes, settings, setting, choose));
    withStored(setting.details, (blocks) => {
      if (chosen !== setting) return;
      const wasOpen = list.node?.classList.contains("open") && list.chosen;
      list.prepare(blocks);
      replace(scorecard, draw(blocks));
      if (isRestored) list.restore();
      else if (list.node) {
        list.node.classList.toggle("open", Boolean(wasOpen) && wasOpen.id === list.chosen?.id);
        list.save();
      }
      // The page has its one top heading already.
      configure(scorecard.querySelector("h1"), { "aria-level": 2 });
    });
  }

  const named = () => settings.find((each) => each.name === address.read().get("setting"));
  const follow = () => choose(named() ?? settings[0], true);
  address.followers.push(() => (named() ?? settings[0]) !== chosen && follow());
  follow();
  const panel = (title, ...parts) => el("section.panel", el("h2", title), parts);
  const presetsRow = el("div.chips", { role: "group", "aria-label": "Presets" });
  fill(presetsRow, [], chips.map((chip) => chip.node));
  return el(
    "div.sweep",
    el(
      "div.controls",
      panel("Settings", presetsRow, knobs.map((knob) => knob.node), notice),
      axes.length > 0 && panel(`${axes[1]} against ${axes[0]}`, picture),
    ),
    el("div.all-settings", panel(["Every setting", el("span.count", settings.length)], every)),
    scorecard,
  );
};
