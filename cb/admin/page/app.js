// Polls the API, and answers the keyboard and the mouse. The chosen name is in the
// address, after "#", so that a breaker can be linked to.

const pageSize = 50, pollEvery = 1000, patience = 10000;
const $ = (id) => document.getElementById(id);
const base = location.origin + location.pathname.replace(/\/?$/, "/api/");
const view = { show: "all", offset: 0, paused: false, detail: null };
const chosen = () => new URLSearchParams(location.hash.slice(1)).get("name");
const rowLinks = () => [...$("rows").querySelectorAll("a")];
let latestRefresh = 0, nextRefresh;

async function api(endpoint, options) {
  const response = await fetch(base + endpoint, { ...options, signal: AbortSignal.timeout(patience) });
  const isJSON = response.headers.get("Content-Type")?.startsWith("application/json");
  if (response.ok && isJSON) return response.json();
  const message = isJSON && (await response.json()).error || `the answer was ${response.status}, and not from the API`;
  throw Object.assign(new Error(message), { status: response.status });
}

async function fetchDetail(name) {
  try {
    return name === null ? null : await api(`detail?${new URLSearchParams({ name })}`);
  } catch (error) {
    if (error.status !== 404) throw error;
    return { name, missing: error.message, sections: [], transitions: [], actions: [] };
  }
}

async function refresh() {
  clearTimeout(nextRefresh);
  const turn = ++latestRefresh;
  const query = new URLSearchParams({ filter: $("filter").value, show: view.show, offset: view.offset, limit: pageSize });
  const answers = await Promise.all([api(`breakers?${query}`), fetchDetail(chosen())]).catch((error) => error);
  if (turn !== latestRefresh) return;
  if (!view.paused && !document.hidden) nextRefresh = setTimeout(refresh, pollEvery);
  const failed = answers instanceof Error;
  document.body.classList.toggle("stale", failed);
  say($("pulse"), failed ? `Out of date: ${answers.message}` : view.paused ? "Paused" : "Live", failed);
  if (failed) return;
  const [listing, detail] = answers;
  if (view.offset > 0 && view.offset >= listing.matched) return look({ offset: 0 });
  keepingFocus(() => {
    showListing(listing);
    showPanel(listing, detail);
  });
}

function look(change) {
  Object.assign(view, change);
  return refresh();
}

function say(node, text, bad) {
  patch(node, text ? [document.createTextNode(text)] : []);
  node.className = bad ? "bad" : "dim";
}

const linkTo = (href, within) => [...within.querySelectorAll("a")].find((a) => a.href === href);

// Rows change places, and the focus stays with the name and not with the place.
function keepingFocus(redraw) {
  const { href } = document.activeElement, within = document.activeElement.closest("#rows, #groups, aside");
  redraw();
  if (href && document.activeElement.href !== href) (linkTo(href, within) ?? within.querySelector("a"))?.focus({ preventScroll: true });
}

function showListing({ census, breakers, groups, more_groups: moreGroups, matched, writable, now }) {
  const unhealthy = census.all - census.closed;
  document.title = `${unhealthy ? `(${unhealthy}) ` : ""}Breakers · ${location.host}`;
  $("read-only").hidden = writable;
  for (const button of $("census").children) {
    const n = census[button.dataset.count];
    patch(button.firstChild, [document.createTextNode(whole(n))]);
    button.classList.toggle("none", n === 0);
    button.ariaPressed = button.dataset.show === view.show;
  }
  const marked = (draw) => (item) => Object.assign(draw(item, now), { ariaCurrent: item.name === chosen() });
  patch($("groups"), [...groups.map(marked(drawGroup)), ...moreGroups ? [dim(`and ${whole(moreGroups)} more`)] : []]);
  patch($("rows"), breakers.map(marked(drawRow)));
  const end = view.offset + breakers.length;
  $("range").textContent = matched ? `${whole(view.offset + 1)}–${whole(end)} of ${whole(matched)}, worst first`
    : census.all ? "No breaker matches." : "No breakers are registered.";
  $("previous").ariaDisabled = view.offset === 0;
  $("next").ariaDisabled = end >= matched;
  $("previous").hidden = $("next").hidden = matched <= pageSize;
}

function showPanel(listing, detail) {
  if (detail?.name !== view.detail?.name) {
    $("for").value = $("note").value = "";
    say($("outcome"), "");
  }
  view.detail = detail;
  document.body.classList.toggle("chosen", detail !== null);
  patch($("title"), [document.createTextNode(detail?.name ?? "Recent activity")]);
  $("close").hidden = !detail;
  $("controls").hidden = !(listing.writable && (detail?.breaker || detail?.set));
  $("scope").textContent = detail?.set ? "Control the whole set" : "Control";
  patch($("summary"), !detail ? [] : detail.missing ? [el("p", { class: "bad" }, detail.missing)] : drawSummary(detail));
  patch($("sections"), drawSections(detail?.sections ?? []));
  patch($("history"), drawHistory(detail ?? listing));
}

// An action goes to the name that the panel shows. One on a whole set is confirmed first.
function act({ dataset: { verb }, textContent: label }) {
  const { name, set } = view.detail, length = verb === "reset" ? "" : $("for").value.trim();
  const action = { name, action: verb, for: length, note: $("note").value };
  const what = label + (length && ` for ${length}`);
  if (!set) return send(action, what);
  $("question").textContent = `${what}: all of ${name}, ${plural(set.stats.len, "breaker")}?`;
  $("yes").onclick = () => {
    $("confirm").close();
    send(action, what);
  };
  $("confirm").showModal();
}

async function send(action, what) {
  try {
    const record = await api("actions", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) });
    say($("outcome"), `${what}: done, on ${plural(record.breakers, "breaker")}.`);
  } catch (error) {
    say($("outcome"), `${error.status ? "Not done" : "No answer, so it may or may not be done"}: ${error.message}`, true);
  }
  await refresh();
}

function closePanel() {
  const back = linkTo(location.href, $("overview")) ?? $("filter");
  history.pushState(null, "", location.pathname + location.search);
  back.focus();
  refresh();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || $("confirm").open) return;
  const inList = event.target === $("filter") || $("rows").contains(event.target);
  if (event.key === "/" && !event.target.matches("input")) {
    $("filter").focus();
    $("filter").select();
  } else if (event.key === "Escape" && chosen() !== null && event.target !== $("filter")) {
    closePanel();
  } else if (inList && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    const stops = [$("filter"), ...rowLinks()];
    stops[stops.indexOf(event.target) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

const focusPanel = () => chosen() !== null && $("title").focus();
const turnPage = (by) => ({ currentTarget }) => currentTarget.ariaDisabled === "true" || look({ offset: Math.max(view.offset + by, 0) });

$("where").textContent = location.host;
$("filter").oninput = () => look({ offset: 0 });
$("previous").onclick = turnPage(-pageSize);
$("next").onclick = turnPage(pageSize);
$("close").onclick = closePanel;
$("no").onclick = () => $("confirm").close();
$("pause").onclick = () => {
  $("pause").ariaPressed = !view.paused;
  look({ paused: !view.paused });
};
$("rows").onclick = ({ target }) => {
  if (target.closest("a")?.href === location.href) focusPanel();
  else if (!target.closest("a")) target.closest("tr")?.querySelector("a").click();
};
for (const button of $("census").children) button.onclick = () => look({ show: button.dataset.show, offset: 0 });
for (const button of document.querySelectorAll("[data-verb]")) button.onclick = () => act(button);
addEventListener("keydown", onKey);
addEventListener("hashchange", () => refresh().then(focusPanel));
document.addEventListener("visibilitychange", () => document.hidden || view.paused || refresh());
refresh();
