// The page's state, which the address holds: so Back, a reload and a shared link all keep it.

const address = {
  /** Called in order when the address changes by other means than `write`. */
  followers: [],

  read() {
    return new URLSearchParams(location.hash.slice(1));
  },

  /** `change` edits the parameters. A `step` is one that Back undoes. */
  write(change, step = false) {
    const parameters = this.read();
    change(parameters);
    if (String(parameters) === String(this.read())) return;
    try {
      history[step ? "pushState" : "replaceState"](null, "", `#${parameters}`);
    } catch {
      // A browser limits how often this may happen, as when a key is held down.
    }
  },

  set(name, value, step = false) {
    this.write((each) => (value === null ? each.delete(name) : each.set(name, value)), step);
  },
};

addEventListener("hashchange", () => address.followers.forEach((follow) => follow()));
