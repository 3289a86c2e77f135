// Turns the API's answers into elements. Data only ever becomes a text node or an
// attribute's value, never markup.

function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

const whole = new Intl.NumberFormat("en").format;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 }).format;
const clock = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" }).format;
const dim = (text) => el("span", { class: "dim" }, text);
const line = (text) => el("p", { class: "line", title: text }, text);
const plural = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const callsIn = (counts) => counts.successes + counts.failures;
const link = (name, attributes, ...children) => el("a", { href: `#${new URLSearchParams({ name })}`, ...attributes }, ...children);

function duration(ms) {
  const s = Math.max(Math.round(ms / 1000), 0);
  if (ms < 950) return `${(Math.max(ms, 0) / 1000).toFixed(1)}s`;
  if (s < 60) return `${s}s`;
  if (s < 3600) return `${Math.floor(s / 60)}m ${s % 60}s`;
  return `${Math.floor(s / 3600)}h ${Math.floor(s / 60) % 60}m`;
}

const between = (from, to) => duration(new Date(to) - new Date(from));
const expiryText = (expiry, now) => expiry && `${expiry.then} in ${between(now, expiry.at)}`;
const badge = (tone, text) => el("span", { class: `badge ${tone}` }, text);
const modeBadge = (mode) => mode !== "auto" && badge("overridden", mode);
const stateBadges = (row) => [badge(row.state, row.state), " ", modeBadge(row.mode)];

function stateNotes(row, now) {
  return [
    row.reason && `${row.reason}, ${between(row.unhealthy_since, now)}`,
    row.retry_after > 0 && `probe in ${duration(row.retry_after / 1e6)}`,
    row.streak > 1 && `${whole(row.streak)} failures in a row`,
    expiryText(row.expiry, now),
  ].filter(Boolean).join(" · ");
}

function windowText({ window: counts, state }) {
  const slow = counts.slow ? `, ${whole(counts.slow)} slow` : "";
  return `${plural(callsIn(counts), "call")}, ${whole(counts.failures)} failed${slow}${state === "closed" ? "" : " when it opened"}`;
}

// A slow call may also have failed, so only the excess of slow ones is drawn.
function segments(counts, scale, dimension) {
  const slow = Math.max(counts.slow - counts.failures, 0);
  return Object.entries({ failed: counts.failures, slow, succeeded: counts.successes - slow })
    .filter(([, n]) => n > 0)
    .map(([kind, n]) => {
      const segment = el("i", { class: kind });
      segment.style[dimension] = `max(1px, ${100 * n / scale}%)`;
      return segment;
    });
}

// A time window is a bar for each bucket. Any other is one bar, split by outcome.
function drawWindow(row) {
  const label = { role: "img", "aria-label": windowText(row), title: windowText(row) };
  if (!row.bars) return el("div", { class: "share", ...label }, segments(row.window, callsIn(row.window), "width"));
  const tallest = Math.max(...row.bars.map(callsIn));
  return el("div", { class: "bars", ...label }, row.bars.map((bar) => el("span", {}, segments(bar, tallest, "height"))));
}

function drawRow(row, now) {
  const calls = callsIn(row.window), notes = stateNotes(row, now);
  return el("tr", {},
    el("td", {}, link(row.name, { title: row.name }, row.name)),
    el("td", {}, stateBadges(row), el("small", { title: notes }, notes)),
    el("td", { class: "window" }, drawWindow(row)),
    el("td", { class: "number" }, compact(calls)),
    el("td", { class: "number" }, calls ? percent(row.window.failures / calls) : "–"),
    el("td", { class: "number wide" }, compact(row.total.rejected)),
    el("td", { class: "number wide" }, compact(row.total.trips)));
}

function drawGroup({ name, kind, census, mode }) {
  const unhealthy = census.all - census.closed;
  return link(name, { class: "card" }, el("b", {}, name), dim(` ${kind}${kind === "stack" ? "" : ` of ${whole(census.all)}`} `),
    unhealthy > 0 && badge("open", `${whole(unhealthy)} unhealthy`), " ", modeBadge(mode));
}

function drawSummary({ name, breaker, set, expiry, now }) {
  if (set) {
    const { len, open, half_open: halfOpen, mode } = set.stats;
    const counts = Object.entries({ open, "half-open": halfOpen, closed: len - open - halfOpen });
    return [el("p", {}, counts.flatMap(([state, n]) => n ? [badge(state, `${whole(n)} ${state}`), " "] : [])),
      line([`mode ${mode}`, expiryText(expiry, now)].filter(Boolean).join(" · "))];
  }
  if (!breaker) return [el("p", { class: "dim" }, "A stack with no breaker of its own.")];
  const row = breaker.stats;
  return [
    el("p", {}, stateBadges(row)), line(stateNotes(row, now)),
    row.name !== name && el("p", {}, dim("Calls through "), link(row.name, {}, row.name)),
    row.set && el("p", {}, dim("Member of "), link(row.set, {}, row.set)),
    el("h3", {}, "Window"), drawWindow(row), line(windowText(row)),
  ].filter(Boolean);
}

function drawSections(sections) {
  return sections.flatMap(({ title, fields }) => [
    el("h3", {}, title),
    el("dl", {}, fields.map(({ name, value }) => el("div", {}, el("dt", {}, name), el("dd", {}, value)))),
  ]);
}

// Names are left out where they are that of the panel.
function drawHistory({ transitions, actions, name: subject }) {
  const item = ({ at, name }, ...parts) => el("li", {},
    el("time", { datetime: at, title: at }, clock(new Date(at))),
    el("span", {}, name !== subject && [el("bdi", {}, name), " "], ...parts));
  const word = (tone, text) => el("span", { class: `word ${tone}` }, text);
  const taken = actions.map((a) => item(a, word("overridden", a.action),
    dim([a.for && ` for ${a.for}`, a.who && ` by ${a.who}`, a.note && `: ${a.note}`].filter(Boolean).join(""))));
  const moves = transitions.map((e) => item(e, `${e.from} → `, word(e.to, e.to), dim(` ${e.reason === "mode-change" ? e.mode : e.reason}`)));
  return [
    ...taken.length ? [el("h3", {}, "Actions"), el("ol", {}, taken)] : [],
    el("h3", {}, "Transitions"), moves.length ? el("ol", {}, moves) : dim("None lately."),
  ];
}

// Makes parent's children look like the wanted nodes, keeping those that it can, so
// that a refresh spoils neither a click under way nor a selection of text.
function patch(parent, wanted) {
  wanted.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (node.childNodes.length && old.cloneNode().isEqualNode(node.cloneNode())) patch(old, [...node.childNodes]);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}
