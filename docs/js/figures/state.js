// A figure's state, mirrored in the page's query string as `FIGURE.PARAMETER=VALUE`.

/**
 * @template T
 * @typedef {{initial: T, parse: (text: string) => T | undefined}} Parameter
 */
/**
 * @template State
 * @typedef {{[Name in keyof State]: Parameter<State[Name]>}} Parameters
 */

/** Browsers limit the rate of `replaceState`, so a drag writes the URL only when it pauses. */
const URL_DEBOUNCE_MILLISECONDS = 350;

/**
 * @param {number} initial
 * @param {number} min
 * @param {number} max
 * @param {number} [step]
 * @returns {Parameter<number>}
 */
export const defineNumber = (initial, min, max, step) => ({
  initial,
  parse(text) {
    const value = Number(text);
    return text && value >= min && value <= max && (!step || value % step === 0)
      ? value
      : undefined;
  },
});

/**
 * @param {string} initial
 * @param {RegExp} pattern
 * @returns {Parameter<string>}
 */
export const defineText = (initial, pattern) => ({
  initial,
  parse: (text) => (pattern.test(text) ? text : undefined),
});

export const SEED = defineNumber(1, 0, 2 ** 31, 1);

/**
 * @template {Record<string, string | number>} State
 * @param {HTMLElement} element The figure, whose id is `figure-FIGURE`.
 * @param {Parameters<State>} parameters
 */
export function createStore(element, parameters) {
  /** @param {string} name */
  const getKey = (name) => `${element.id.replace("figure-", "")}.${name}`;
  /**
   * A missing or invalid value gives the initial one.
   * @param {string} query
   */
  const parseState = (query) => {
    const values = new URLSearchParams(query);
    const entries = Object.entries(parameters).map(([name, { initial, parse }]) => {
      const text = values.get(getKey(name));
      return [name, (text === null ? undefined : parse(text)) ?? initial];
    });
    return /** @type {State} */ (Object.fromEntries(entries));
  };
  const state = parseState(location.search);
  /** @type {(() => void)[]} */
  const listeners = [];
  let timeout = 0;

  function buildUrl() {
    const url = new URL(location.href);
    for (const [name, value] of Object.entries(state)) {
      if (value === parameters[name].initial) url.searchParams.delete(getKey(name));
      else url.searchParams.set(getKey(name), String(value));
    }
    url.hash = element.id;
    return url.href;
  }

  /** @param {Partial<State>} changes */
  function update(changes, isDragging = false) {
    Object.assign(state, changes);
    for (const listener of listeners) listener();
    clearTimeout(timeout);
    const writeUrl = () => history.replaceState(null, "", buildUrl());
    if (isDragging) timeout = window.setTimeout(writeUrl, URL_DEBOUNCE_MILLISECONDS);
    else writeUrl();
  }

  // A preset link in the text sets the state without reloading the page.
  for (const link of document.querySelectorAll("a")) {
    if (!link.classList.contains("preset") || link.hash !== `#${element.id}`) continue;
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      update(parseState(link.search));
      element.scrollIntoView({ block: "nearest" });
    });
  }

  return {
    state,
    update,
    buildUrl,
    reset: () => update(parseState("")),
    /**
     * Call `listener` now and after every update.
     * @param {() => void} listener
     */
    subscribe(listener) {
      listeners.push(listener);
      listener();
    },
  };
}

/**
 * Cache the last result of a function whose arguments are JSON values.
 * @template {unknown[]} Args
 * @template Result
 * @param {(...args: Args) => Result} compute
 * @returns {(...args: Args) => Result}
 */
export function cacheLastResult(compute) {
  /** @type {{key: string, result: Result} | undefined} */
  let cached;
  return (...args) => {
    const key = JSON.stringify(args);
    if (cached?.key !== key) cached = { key, result: compute(...args) };
    return cached.result;
  };
}
