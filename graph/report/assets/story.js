// One record, told from the model's behaviour to the verdict.

const tag = (kind, label) => element("span", { class: `tag ${kind}` }, label);
const outcomeTag = (record) => tag(record.outcome, data.outcomes[record.outcome]);
const step = (heading, ...body) => element("li", {}, element("h3", {}, heading), body);

function story(record) {
  const told = ([heading, lines]) =>
    step(heading, record.drawings[heading] && drawing(record.drawings[heading]), lines.map((line) => element("p", {}, line)));
  const demo = document.querySelector(".demo");
  const others = data.records.filter((other) => other !== record && other.variable === record.variable).sort((a, b) => a.loop - b.loop);
  return [
    element(
      "header", {},
      element("h2", {}, record.title),
      closer(),
      element(
        "p", { class: "small" }, outcomeTag(record), " ",
        element("a", { href: `#record=${record.id}` }, record.id), `, loop ${record.loop}.`,
        others.length > 0 && [" Its other records:", others.map((other) => [" ", element("a", { href: `#record=${other.id}` }, other.id)])],
      ),
      demo && element("p", { class: "note" }, demo.textContent),
    ),
    element(
      "ol", { class: "steps" },
      record.before.map(told),
      record.answer !== null && literature(data.answers[record.answer]),
      record.after.map(told),
      step("Outcome", element("p", {}, outcomeTag(record), " ", record.reason)),
    ),
  ];
}

function closer() {
  const button = element("button", {}, "Close");
  button.addEventListener("click", () => byId("story").close());
  return button;
}

function literature(answer) {
  return [
    step("The neutral question", element("p", { class: "question" }, answer.question), data.searches[answer.searches].map(search)),
    step(
      "What the evidence says",
      element("p", {}, tag(answer.status, answer.label), ` ${answer.reason} ${answer.scope}`),
      answer.evidence.map((item) =>
        element("div", { class: "paper" }, citation(item), element("blockquote", {}, item.quote), element("p", { class: "small" }, item.facts)),
      ),
    ),
  ];
}

function search({ query, hits, notes, candidates }, number) {
  const kept = candidates.filter(([, isKept]) => isKept).length;
  return element(
    "details", {},
    element("summary", {}, `Search ${number + 1}: ${hits} hits, ${candidates.length} new candidates, ${kept} kept`),
    element("code", { class: "query" }, query),
    notes.map((note) => element("p", { class: "small" }, note)),
    element(
      "ul", { class: "candidates" },
      candidates.map(([pmid, isKept, fate]) =>
        element("li", { class: isKept ? "kept" : "" }, citation(data.papers[pmid]), element("span", { class: "small" }, fate)),
      ),
    ),
  );
}
