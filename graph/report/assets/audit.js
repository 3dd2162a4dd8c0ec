// The review, one packet at a time. A stage cannot be changed once saved, and the second waits for the first.

const STAGES = {
  evidence: { title: "the evidence", notes: "Notes", save: "Save, and show the revision" },
  revision: { title: "the revision", notes: "If you said no, the smallest right revision", save: "Save, and go on" },
};
const isDone = (packet) => kept(packet.id, "evidence") && kept(packet.id, "revision");
const doneBy = (name) => data.packets.filter((packet) => kept(packet.id, "revision", name)).length;
const entry = (heading, ...body) => element("div", { class: "entry" }, element("h3", {}, heading), body);

function show() {
  const packet = reviewer && data.packets.find((each) => !isDone(each));
  Object.assign(byId("progress"), { max: data.packets.length, value: reviewer ? doneBy(reviewer) : 0 });
  byId("reviewer").textContent = reviewer ? `Reviewer: ${reviewer}` : "";
  for (const name of ["leave", "save", "clear"]) byId(name).hidden = !reviewer;
  byId("stage").replaceChildren(...(!reviewer ? welcome() : packet ? review(packet) : results()));
}

function goOn(message = "") {
  tell(message);
  show();
  scrollTo(0, 0);
  byId("stage").querySelector(reviewer ? "h1" : "input").focus({ preventScroll: true });
}

function welcome() {
  const name = element("input", { id: "name", required: "", pattern: ".*\\S.*", maxlength: 80, autocomplete: "off" });
  const node = element("form", { class: "card welcome" }, element("label", { class: "notes" }, "Your name", name), element("button", {}, "Begin, or go on"));
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    become(name.value);
    goOn();
  });
  const others = reviewers().map((each) => `${each} (${doneBy(each)} of ${data.packets.length} done)`);
  return [
    element("h1", {}, "Who is reviewing?"),
    element("p", { class: "lead" }, `You will judge ${data.packets.length} questions: first from the papers alone, and then what the system made of them. Each reviewer has their own answers.`),
    node,
    element("p", { class: "small", id: "others" }, others.length > 0 && `This browser has answers of ${others.join(", ")}.`),
  ];
}

function review(packet) {
  const stage = kept(packet.id, "evidence") ? "revision" : "evidence";
  const hint = stage === "evidence" ? " Judge the papers alone. The model's claim and the system's reading come after you save." : "";
  return [
    element(
      "div", { class: "asked" },
      element("p", { class: "small", id: "place" }, `Packet ${data.packets.indexOf(packet) + 1} of ${data.packets.length}: ${STAGES[stage].title}.${hint}`),
      element("h1", { tabindex: -1 }, packet.question),
    ),
    element("div", { class: "columns" }, element("div", { class: "card" }, stage === "evidence" ? papers(packet) : proposal(packet)), form(packet, stage)),
  ];
}

// Every paper is shown in the same way, whatever the system made of it.
function papers(packet) {
  const words = new RegExp(packet.words, "gi");
  const marked = (text) => text.split(words).map((part, k) => (k % 2 ? element("mark", {}, part) : part));
  const paper = (item) => entry(citation(item), element("p", {}, item.text ? marked(item.text) : "No abstract is kept."));
  return [
    element("p", { class: "small" }, packet.papers.length ? data.reading : "The searches found no paper."),
    packet.papers.map(paper),
  ];
}

function proposal(packet) {
  const quote = (item) => [element("blockquote", {}, item.quote), element("p", { class: "small" }, citation(item), ". ", item.facts)];
  return [
    packet.proposal.map(([heading, lines]) => entry(heading, lines.map((line) => element("p", {}, line)))),
    packet.quotes.length > 0 && entry("What the system found", packet.quotes.map(quote)),
    element("details", { class: "entry" }, element("summary", {}, "The papers again"), papers(packet)),
  ];
}

function form(packet, stage) {
  const notes = element("textarea", { name: `${stage}_notes`, rows: 2 });
  const choice = (name, [value, label]) => element("label", {}, element("input", { type: "radio", name, value, required: "" }), label);
  const node = element(
    "form", { class: "card", autocomplete: "off" },
    packet.forms[stage].map(({ name, text, choices }) =>
      element("fieldset", {}, element("legend", {}, text), Object.entries(choices).map((each) => choice(name, each))),
    ),
    element("label", { class: "notes" }, STAGES[stage].notes, notes),
    element("button", {}, STAGES[stage].save),
  );
  const needNotes = () => (notes.required = new FormData(node).get("admissible") === "no");
  for (const [name, value] of Object.entries(kept(packet.id, "draft") ?? {})) {
    const field = node.elements.namedItem(name);
    if (field) field.value = value;
  }
  needNotes();
  node.addEventListener("input", ({ target }) => {
    keep(packet.id, "draft", { ...kept(packet.id, "draft"), [target.name]: target.value });
    needNotes();
  });
  node.addEventListener("submit", (event) => {
    event.preventDefault();
    if (kept(packet.id, stage)) return goOn("Another tab had already saved that stage, and its answers stand.");
    keep(packet.id, stage, Object.fromEntries(new FormData(node)));
    keep(packet.id, "draft", null);
    goOn();
  });
  return node;
}

const givenTo = (packet) => ({ ...kept(packet.id, "evidence"), ...kept(packet.id, "revision") });

function differs(packet, metric) {
  const given = givenTo(packet);
  return packet.agreeing[metric]?.every((way) => Object.entries(way).some(([name, value]) => given[name] !== value));
}

function results() {
  const metrics = Object.entries(data.metrics).map(([metric, label]) => ({
    metric, label,
    judged: data.packets.filter((packet) => packet.agreeing[metric]).length,
    against: data.packets.filter((packet) => differs(packet, metric)),
  }));
  const rates = metrics.map(({ metric, label, judged, against }) => [
    label, `${judged - against.length}/${judged}`, judged ? `${(100 * (1 - against.length / judged)).toFixed(1)}%` : "-",
    against.length > 0 && element("a", { href: `#against-${metric}` }, `See ${against.length}`),
  ]);
  return [
    element("h1", { tabindex: -1 }, `How often ${reviewer} agreed with the system`),
    element("p", { class: "lead" }, "One reviewer, on a sample that was chosen to stress the system. The rates describe this sample, and estimate no wider accuracy."),
    element(
      "div", { class: "columns" },
      table("rates", ["Audit metric", "Agreement", "Rate", "Disagreements"], rates),
      table("strata", ["Stratum", "Records"], Object.entries(data.strata)),
    ),
    ...metrics.filter(({ against }) => against.length).map(({ metric, label, against }) =>
      element("section", { class: "card against", id: `against-${metric}` }, element("h2", {}, label), against.map((packet) => disagreement(packet, metric))),
    ),
  ];
}

function disagreement(packet, metric) {
  const [given, asked] = [givenTo(packet), [...packet.forms.evidence, ...packet.forms.revision]];
  const said = (answers, way) => asked.filter(({ name }) => name in way).map(({ name, text, choices }) => `${text} ${choices[answers[name]]}.`).join(" ");
  const ways = packet.agreeing[metric];
  const whole = element("details", {}, element("summary", {}, `The whole packet (record ${packet.id})`));
  whole.addEventListener("toggle", () => whole.append(...proposal(packet).filter(Boolean).flat()), { once: true });
  return entry(
    packet.question,
    element("p", {}, element("b", {}, "You: "), said(given, Object.assign({}, ...ways))),
    element("p", {}, element("b", {}, "The system: "), ways.map((way) => said(way, way)).join(" Or: ")),
    [given.evidence_notes, given.revision_notes].map((note) => note && element("blockquote", {}, note)),
    whole,
  );
}

function table(id, head, rows) {
  const row = (cells, rest) => element("tr", {}, cells.map((cell, k) => element(k ? rest : "th", {}, cell)));
  const body = element("tbody", {}, rows.map((cells) => row(cells, "td")));
  return element("div", { class: "card scroll" }, element("table", { class: "numbers", id }, element("thead", {}, row(head, "th")), body));
}

byId("save").addEventListener("click", () => download(`audit-${reviewer.replace(/[^\p{L}\p{N}]+/gu, "-")}.json`, saved()));
byId("load").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) goOn(await load(target.files[0]));
  target.value = "";
});
byId("clear").addEventListener("click", () => {
  if (!confirm(`This drops all answers of ${reviewer} from this browser, with ${doneBy(reviewer)} finished packets. Go on?`)) return;
  for (const [, record, part] of entriesOf(reviewer)) keep(record, part, null);
  goOn();
});
byId("leave").addEventListener("click", () => {
  become("");
  goOn();
});
// The second click of a double click on Save would land in the next form.
byId("stage").addEventListener("click", (event) => event.detail > 1 && event.preventDefault(), true);
addEventListener("storage", show);
goOn();
