// The record browser, whose whole state is in the address (#search=dmn&outcome=promoted&page=2&record=ID).

const PAGE = 15;
const FILTERS = {
  outcome: (record) => record.outcome,
  analysis: (record) => record.analysis,
  status: (record) => data.answers[record.answer]?.status,
  loop: (record) => String(record.loop),
};
const CONTROLS = ["search", ...Object.keys(FILTERS)];
const NAMES = new Map(Object.entries(data.names));
let matches = [];
let page = 1;

const words = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const spaced = (...texts) => ` ${words(texts.join(" ")).join(" ")} `;

function prepare() {
  const cited = data.answers.map((answer) => answer.evidence.map((item) => item.source).join(" "));
  for (const record of data.records) {
    record.text = spaced(record.id, record.title, record.reason, record.outcome, data.outcomes[record.outcome], cited[record.answer] ?? "", record.vetoed);
  }
  const order = Object.keys(data.outcomes);
  data.records.sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome) || a.loop - b.loop);
  for (const [name, valueOf] of Object.entries(FILTERS)) {
    const values = [...new Set(data.records.map(valueOf))].filter(Boolean);
    if (name !== "outcome") values.sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
    const label = (value) => ({ outcome: data.outcomes[value], status: data.statuses[value], loop: `Loop ${value}` })[name] ?? value;
    byId(name).append(...values.map((value) => new Option(label(value), value)));
  }
}

// A test for each part of a search: the longest known name at each place, or else the start of a word.
function tests([first, ...rest]) {
  if (first === undefined) return [];
  for (let more = rest.length; more >= 0; more--) {
    const phrase = [first, ...rest.slice(0, more)].join(" ");
    const subjects = NAMES.get(phrase);
    if (subjects) return [(record) => record.about.some((each) => subjects.includes(each)), ...tests(rest.slice(more))];
  }
  const begun = new Set(first.length > 3 ? [...NAMES].filter(([name]) => ` ${name}`.includes(` ${first}`)).flatMap(([, subjects]) => subjects) : []);
  return [(record) => record.text.includes(` ${first}`) || record.about.some((each) => begun.has(each)), ...tests(rest)];
}

function filter(number = 1) {
  const chosen = Object.entries(FILTERS).filter(([name]) => byId(name).value).map(([name, valueOf]) => (record) => valueOf(record) === byId(name).value);
  const all = [...chosen, ...tests(words(byId("search").value.slice(0, 200)))];
  matches = data.records.filter((record) => all.every((test) => test(record)));
  turnTo(number);
}

function turnTo(number) {
  page = Math.max(1, Math.min(number, Math.ceil(matches.length / PAGE)));
  const start = (page - 1) * PAGE;
  const shown = matches.slice(start, start + PAGE);
  byId("rows").replaceChildren(...shown.map(row));
  byId("shown").textContent = shown.length ? `${start + 1}-${start + shown.length} of ${matches.length.toLocaleString("en")}` : "No record matches.";
  byId("previous").ariaDisabled = page === 1; // a disabled button would lose the keyboard's place
  byId("next").ariaDisabled = start + PAGE >= matches.length;
}

function row(record) {
  const parts = [element("code", {}, record.id), element("b", {}, record.title), outcomeTag(record), element("span", { class: "small" }, record.reason)];
  return element("li", {}, element("a", { href: `#record=${record.id}` }, parts));
}

function writeAddress(record = "") {
  const state = [...CONTROLS.map((name) => [name, byId(name).value]), ["page", page > 1 ? page : ""], ["record", record]];
  const hash = String(new URLSearchParams(state.filter(([, value]) => value)));
  history.replaceState(null, "", hash ? `#${hash}` : location.href.split("#")[0]);
}

// A link to a record or to a section leaves the search as it is.
function follow() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const searched = [...CONTROLS, "page"].some((name) => asked.has(name));
  const changed = CONTROLS.some((name) => byId(name).value !== (asked.get(name) ?? "")) || page !== Number(asked.get("page") ?? 1);
  if ((searched || !location.hash) && changed) {
    for (const name of CONTROLS) byId(name).value = asked.get(name) ?? "";
    filter(parseInt(asked.get("page")) || 1);
    if (searched) byId("records").scrollIntoView();
  }
  if (asked.has("record")) openRecord(asked.get("record"));
  else byId("story").close();
  if (matches.length < data.records.length || page > 1) writeAddress(asked.get("record") ?? "");
}

function openRecord(id) {
  const [dialog, record] = [byId("story"), data.records.find((each) => each.id === id)];
  const missing = () => [element("header", {}, element("h2", {}, "This report has no such record."), closer())];
  dialog.replaceChildren(element("article", { tabindex: -1 }, record ? story(record) : missing()));
  if (!dialog.open) dialog.showModal();
  dialog.firstChild.focus({ preventScroll: true }); // so that the arrow keys scroll the record
  dialog.scrollTop = 0;
}

function listen() {
  const dialog = byId("story");
  const acting = (act) => () => {
    act();
    writeAddress();
  };
  for (const name of CONTROLS) byId(name).addEventListener("input", acting(filter));
  byId("previous").addEventListener("click", acting(() => turnTo(page - 1)));
  byId("next").addEventListener("click", acting(() => turnTo(page + 1)));
  let pressed = null; // a selection that is dragged out of the panel also ends in a click on the backdrop
  dialog.addEventListener("pointerdown", (event) => (pressed = event.target));
  dialog.addEventListener("click", (event) => pressed === dialog && event.clientX < dialog.offsetLeft && dialog.close());
  dialog.addEventListener("close", () => !dialog.open && /[#&]record=/.test(location.hash) && writeAddress());
  addEventListener("hashchange", follow);
  addEventListener("click", ({ target }) => {
    const link = target.closest("a[href^='#outcome']");
    if (link) byId("records").scrollIntoView(); // also where the address has not changed
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || dialog.open || event.target.matches("input, select")) return;
    event.preventDefault();
    byId("search").focus();
  });
}

if (data.records.length) {
  prepare();
  filter();
  listen();
  follow();
}
