// Keeping an audit's answers. Each stage of each packet of each reviewer has its own key, so no tab overwrites another.

const PREFIX = `xai-refine-audit ${data.audit} `;
const NOT_KEPT = "This browser keeps nothing for this page. Save the answers to a file before you close it.";
const unkept = new Map(); // what the browser refused to store
let reviewer = attempt(() => sessionStorage.getItem(PREFIX)) ?? ""; // of this tab alone: a new one asks again

function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

function tell(text) {
  byId("message").textContent = `${text} ${unkept.size ? NOT_KEPT : ""}`.trim();
  byId("message").hidden = !byId("message").textContent;
}

const keyOf = (...parts) => PREFIX + JSON.stringify(parts);

// `part` is a stage, or "draft" for what is ticked and not yet saved.
function kept(record, part, name = reviewer) {
  const key = keyOf(name, record, part);
  return unkept.has(key) ? unkept.get(key) : attempt(() => JSON.parse(localStorage.getItem(key)));
}

function keep(record, part, answers) {
  const key = keyOf(reviewer, record, part);
  try {
    if (answers) localStorage.setItem(key, JSON.stringify(answers));
    else localStorage.removeItem(key);
    unkept.delete(key);
  } catch {
    unkept.set(key, answers);
    tell("");
  }
}

// As [reviewer, record, part], also of packets that this page's sample lacks.
function entries() {
  const keys = new Set([...(attempt(() => Object.keys(localStorage)) ?? []), ...unkept.keys()]);
  const ours = [...keys].filter((key) => key.startsWith(PREFIX)).sort().map((key) => JSON.parse(key.slice(PREFIX.length)));
  return ours.filter(([name, record, part]) => kept(record, part, name));
}

const entriesOf = (who) => entries().filter(([name]) => name === who);
const reviewers = () => [...new Set(entries().map(([name]) => name))];

function known(typed) {
  const name = typed.trim().replace(/\s+/g, " ");
  return reviewers().find((each) => each.toLowerCase() === name.toLowerCase()) ?? name;
}

function become(typed) {
  reviewer = known(typed);
  attempt(() => sessionStorage.setItem(PREFIX, reviewer));
}

function saved() {
  const answers = {};
  for (const [, record, part] of entriesOf(reviewer)) answers[record] = { ...answers[record], [part]: kept(record, part) };
  return JSON.stringify({ format: 2, audit: data.audit, reviewer, per_stratum: data.per_stratum, answers }, null, 1);
}

// Why the command would refuse a file, if it would.
function faultOf(file) {
  const isObject = (value) => value?.constructor === Object;
  const isStage = ([part, given]) => ["evidence", "revision", "draft"].includes(part) && isObject(given) && Object.values(given).every((value) => typeof value === "string");
  const isWhole = isObject(file?.answers) && Object.values(file.answers).every((parts) => isObject(parts) && Object.entries(parts).every(isStage));
  if (!isWhole || ![1, 2].includes(file.format) || typeof (file.reviewer ?? "") !== "string") return "it is not a file that this page saves";
  if (file.audit !== (file.format === 1 ? data.audit_of_format_1 : data.audit)) return "it answers another audit";
  for (const { id, forms } of data.packets) {
    const parts = file.answers[id] ?? {};
    for (const stage of parts.revision ? ["evidence", "revision"] : parts.evidence ? ["evidence"] : []) {
      const wrong = forms[stage].find(({ name, choices }) => !Object.hasOwn(choices, parts[stage]?.[name]));
      if (wrong) return `${id} needs ${wrong.name} as one of ${Object.keys(wrong.choices).join(", ")}`;
    }
  }
  return null;
}

// Adds a file's answers to those of its reviewer, and says what it did.
async function load(chosen) {
  const file = await new Response(chosen).json().catch(() => null);
  const fault = faultOf(file);
  if (fault) return `${chosen.name} was not loaded: ${fault}.`;
  const name = known(file.reviewer ?? "") || reviewer;
  if (!name) return `${chosen.name} names no reviewer. Give your name, and load it again.`;
  const parts = Object.entries(file.answers).flatMap(([record, own]) => Object.entries(own).map(([part, given]) => ({ record, part, given, here: kept(record, part, name) })));
  const text = (answers) => JSON.stringify(Object.entries(answers).sort());
  const stages = parts.filter(({ part }) => part !== "draft");
  const added = stages.filter(({ here }) => !here).length;
  const changed = stages.filter(({ given, here }) => here && text(here) !== text(given)).length;
  const counts = `${stages.length} saved stages of ${name}: ${added} new, ${stages.length - added - changed} already here, and ${changed} different from those here`;
  const question = changed ? "Replace the different ones?" : `Go on as ${name}?`;
  if ((changed || (reviewer && reviewer !== name)) && !confirm(`${chosen.name} has ${counts}. ${question}`)) return "Nothing was loaded.";
  become(name);
  for (const { record, part, given, here } of parts) keep(record, part, part === "draft" ? { ...given, ...here } : given);
  return `Loaded ${counts}.`;
}
