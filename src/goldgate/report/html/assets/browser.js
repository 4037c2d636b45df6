// The list of cases, or of other items: filters and a search, beside the chosen one's details.

const PAGE_SIZE = 100;

/** The page's one list. Its filters and its choice outlive a change of items, as in a sweep. */
const list = {
  items: [],
  ids: new Set(),
  filters: new Map(),
  search: "",
  chosen: null,

  /** Called before a page is drawn, since a headline links to items that stand below it. */
  prepare(blocks) {
    this.items = blocks.find((block) => block.is === "browser")?.items ?? [];
    this.ids = new Set(this.items.map((item) => item.id));
    this.node = null;
    this.reading = null;
    this.isReading = false;
  },

  has(id) {
    return this.ids.has(id);
  },

  draw(title) {
    this.chosen = this.items.find((item) => item.id === this.chosen?.id) ?? null;
    // A filter that no item has was set on others, and would only hide these.
    for (const [facet, value] of this.filters) {
      const holds = (item) => this.facetsOf(item)[facet]?.includes(value);
      if (!this.items.some(holds)) this.filters.delete(facet);
    }
    this.count = el("span.count", { role: "status" });
    this.toolbar = el("div.toolbar");
    this.rows = el("ul.items", { "aria-label": title, onkeydown: (event) => this.onKey(event) });
    this.detail = el("article.detail", { tabindex: -1, "aria-label": "Details" });
    const keys = [["/", "search"], ["↑ ↓", "move"], ["Enter", "open"], ["Esc", "back"]];
    const hints = el("small.keys", keys.map(([key, does]) => [el("kbd", key), does]));
    this.node = el(
      "section.browser.panel",
      el("h2", title, this.count, hints),
      this.toolbar,
      el("div.split", this.rows, this.detail),
    );
    this.drawToolbar();
    this.refresh();
    return this.node;
  },

  facetsOf(item) {
    return { Status: [item.status], ...item.facets };
  },

  drawToolbar() {
    const facets = new Map();
    for (const item of this.items) {
      for (const [facet, values] of Object.entries(this.facetsOf(item))) {
        if (!facets.has(facet)) facets.set(facet, new Map());
        const counts = facets.get(facet);
        for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
      }
    }
    for (const [facet, value] of this.filters) {
      if (!facets.has(facet)) facets.set(facet, new Map());
      if (!facets.get(facet).has(value)) facets.get(facet).set(value, 0);
    }
    this.searchBox = el("input", {
      type: "search",
      placeholder: "Search",
      "aria-label": "Search",
      oninput: () => {
        const isNew = !this.search;
        this.search = this.searchBox.value;
        this.refresh();
        this.save(isNew);
      },
      onkeydown: (event) => {
        if (event.key !== "Enter" && event.key !== "ArrowDown") return;
        event.preventDefault();
        this.buttonOf(this.found.length ? this.chosen : null)?.focus();
      },
    });
    this.searchBox.value = this.search;
    this.selects = [...facets].map((pair) => this.select(...pair)).filter(Boolean);
    replace(this.toolbar, this.searchBox, this.selects.map((select) => select.node));
  },

  select(facet, totals) {
    const values = [...totals.keys()];
    const tellsNothing = values.length === 1 && totals.get(values[0]) === this.items.length;
    if (tellsNothing && !this.filters.has(facet)) return null;
    const onchange = () => {
      if (node.selectedIndex) this.filters.set(facet, values[node.selectedIndex - 1]);
      else this.filters.delete(facet);
      node.classList.toggle("set", node.selectedIndex > 0);
      this.refresh();
      this.save(true);
    };
    const options = values.map(() => el("option"));
    const node = el(
      `select.${this.filters.has(facet) ? "set" : ""}`,
      { "aria-label": facet, onchange },
      el("option", `${facet}: all`),
      options,
    );
    node.selectedIndex = values.indexOf(this.filters.get(facet)) + 1;
    /** Each count is of what the list would hold, under the search and the other filters. */
    const recount = (searched) => {
      const counts = new Map();
      for (const item of searched.filter((each) => this.passes(each, facet))) {
        for (const value of this.facetsOf(item)[facet] ?? []) {
          counts.set(value, (counts.get(value) ?? 0) + 1);
        }
      }
      values.forEach((each, at) => replace(options[at], `${each} (${counted(counts.get(each) ?? 0)})`));
    };
    return { node, recount };
  },

  passes(item, except) {
    for (const [facet, value] of this.filters) {
      if (facet !== except && !this.facetsOf(item)[facet]?.includes(value)) return false;
    }
    return true;
  },

  /** `wanted` is the item to choose, once the search has found it. */
  refresh(wanted = this.chosen) {
    const words = this.search.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) this.searchDetails(wanted);
    const searched = words.length ? this.items.filter((item) => holdsWords(item, words)) : this.items;
    this.selects.forEach((select) => select.recount(searched));
    this.found = searched.filter((item) => this.passes(item));
    const part = this.found.length < this.items.length ? `${counted(this.found.length)} of ` : "";
    replace(this.count, part, counted(this.items.length), this.isReading && " (searching…)");
    const hadFocus = this.rows.contains(document.activeElement);
    this.buttons = new Map();
    this.rows.replaceChildren();
    this.node.classList.remove("open");
    this.choose(this.found.includes(wanted) ? wanted : this.found[0]);
    if (hadFocus) this.buttons.get(this.chosen)?.focus();
  },

  /** The first search also reads the stored runs, and looks again when it has. */
  async searchDetails(wanted) {
    if (this.reading) return;
    this.isReading = true;
    const reading = (this.reading = readDetails(this.items));
    await reading;
    if (this.reading !== reading) return;
    this.isReading = false;
    const named = address.read();
    const id = named.get("case") ?? named.get("at");
    this.refresh(this.items.find((item) => item.id === id) ?? wanted);
    this.node.classList.toggle("open", named.has("case"));
  },

  /** Write the list's state to the address. `case` is an open item, and `at` a chosen one. */
  save(step = false) {
    address.write((named) => {
      for (const name of [...named.keys()]) {
        if (/^(filter\.|search$|case$|at$)/.test(name)) named.delete(name);
      }
      for (const [facet, value] of this.filters) named.set(`filter.${facet}`, value);
      if (this.search) named.set("search", this.search);
      if (this.node.classList.contains("open")) named.set("case", this.chosen.id);
      else if (this.found.indexOf(this.chosen) > 0) named.set("at", this.chosen.id);
    }, step);
  },

  restore() {
    if (!this.node) return;
    const named = address.read();
    const filters = [...named].filter(([name]) => name.startsWith("filter."));
    this.filters = new Map(filters.map(([name, value]) => [name.slice("filter.".length), value]));
    this.search = named.get("search") ?? "";
    const item = this.items.find((each) => each.id === (named.get("case") ?? named.get("at")));
    this.drawToolbar();
    this.refresh(item ?? null);
    if (!(item || filters.length || this.search)) return;
    this.buttons.get(this.chosen)?.scrollIntoView({ block: "nearest" });
    if (item && named.has("case")) this.show();
    this.node.scrollIntoView();
  },

  /** Rows are made a page at a time, which is what keeps ten thousand of them quick. */
  extend(upTo) {
    this.rows.querySelector(".last")?.remove();
    const end = (Math.floor(upTo / PAGE_SIZE) + 1) * PAGE_SIZE;
    for (const item of this.found.slice(this.buttons.size, end)) this.rows.append(this.row(item));
    const next = this.found[end];
    if (!next) return;
    const onclick = () => this.moveTo(next);
    const label = `Show more (${counted(this.found.length - end)} left)`;
    this.rows.append(el("li.last", el("button.link", { onclick }, label)));
  },

  row(item) {
    const button = el(
      "button.item",
      { tabindex: -1, onclick: () => this.open(item) },
      el("span.title", el("b", item.id), this.tags(item, true), badge(item.status, item.tone)),
      el("span.text", item.text),
      item.figures && el("span.figures", item.figures),
      item.note && el("span.note", item.note),
    );
    this.buttons.set(item, button);
    return el("li", button);
  },

  tags(item, brief) {
    const { Difference, ...labels } = item.facets;
    const values = [...new Set(Object.values(labels).flat())];
    return brief ? el("span.tags", values.join(" · ")) : values.map((each) => badge(each, "muted"));
  },

  buttonOf(item) {
    if (item && !this.buttons.has(item)) this.extend(this.found.indexOf(item));
    return this.buttons.get(item);
  },

  choose(item) {
    const earlier = this.buttons.get(this.chosen);
    if (earlier) configure(earlier, { tabindex: -1, "aria-current": false });
    if (!item) return replace(this.detail, el("p.empty", "Nothing matches."));
    this.chosen = item;
    configure(this.buttonOf(item), { tabindex: 0, "aria-current": true });
    const sides = item.sides.map(([title, number]) => drawStored(number, title));
    replace(
      this.detail,
      el("button.link.back", { onclick: () => this.close() }, "← Back to the list"),
      el("h3", item.id, badge(item.status, item.tone), this.tags(item, false)),
      item.text && folded("p.asked", item.text),
      "diff" in item && drawStored(item.diff),
      el("div.sides", sides),
    );
    this.detail.scrollTop = 0;
  },

  moveTo(item) {
    this.choose(item);
    this.buttonOf(item).focus();
    this.save();
  },

  open(item) {
    const wasOpen = this.node.classList.contains("open");
    this.choose(item);
    // So that Back returns to this place in the list.
    if (!wasOpen) this.save();
    this.show();
    this.save(true);
  },

  show() {
    this.node.classList.add("open");
    this.detail.focus({ preventScroll: true });
    this.detail.scrollIntoView({ block: "nearest" });
  },

  close(step = false) {
    this.node.classList.remove("open");
    this.buttonOf(this.found.length ? this.chosen : null)?.focus();
    this.save(step);
  },

  /** Show only the items with this value of a facet. */
  narrow(facet, value) {
    if (!this.node) return;
    this.reset(new Map([[facet, value]]));
    this.close(true);
    this.node.scrollIntoView();
  },

  reveal(id) {
    this.reset(new Map());
    const item = this.items.find((each) => each.id === id);
    this.buttonOf(item).scrollIntoView({ block: "nearest" });
    this.choose(item);
    this.show();
    this.save(true);
    this.node.scrollIntoView();
  },

  reset(filters) {
    Object.assign(this, { filters, search: "", chosen: null });
    this.drawToolbar();
    this.refresh();
  },

  onKey(event) {
    const at = this.found.indexOf(this.chosen);
    const to = { ArrowDown: at + 1, j: at + 1, ArrowUp: at - 1, k: at - 1, Home: 0 }[event.key];
    if (to === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (this.found[to]) this.moveTo(this.found[to]);
  },
};

drawers.browser = ({ title }) => list.draw(title);

document.addEventListener("keydown", (event) => {
  if (!list.node || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "/" && event.target !== list.searchBox) {
    event.preventDefault();
    list.searchBox.focus({ preventScroll: true });
    list.node.scrollIntoView();
  } else if (event.key === "Escape" && list.detail.contains(event.target)) {
    list.close();
  }
});
