// A record's relations: on a number line if they are scalars, and as profiles if they are vectors.

const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const short = (value) => String(Number(value.toPrecision(3)));

function drawing({ rows, allowed }) {
  return rows.every(([, , relations]) => relations.every((relation) => relation.length === 1))
    ? numberLine(rows, allowed)
    : profiles(rows);
}

// From a value to its share of the way along an axis that holds all `values`, with a margin.
function scale(values) {
  const low = Math.min(...values);
  const span = Math.max(...values) - low;
  return (value) => (span ? 0.1 + (0.8 * (value - low)) / span : 0.5);
}

function numberLine(rows, allowed) {
  const [LABELS, ROW, TOP] = [20, 26, allowed ? 18 : 4];
  const bounds = (allowed ?? []).filter((bound) => bound !== null);
  const along = scale([0, ...bounds, ...rows.flatMap(([, , relations]) => relations.flat())]);
  const share = (value) => LABELS + (100 - LABELS) * along(value);
  const x = (value) => `${share(value)}%`;
  const bottom = TOP + ROW * rows.length;
  const parts = [];
  if (allowed) {
    const [from, to] = [allowed[0] === null ? LABELS : share(allowed[0]), allowed[1] === null ? 100 : share(allowed[1])];
    const [anchor, at] = allowed[1] === null ? ["end", 100] : allowed[0] === null ? ["start", from] : ["middle", (from + to) / 2];
    parts.push(
      shape("rect", { class: "allowed", x: `${from}%`, width: `${to - from}%`, y: TOP, height: bottom - TOP }),
      shape("text", { x: `${at}%`, y: TOP - 5, "text-anchor": anchor }, "allowed"),
    );
  }
  parts.push(
    shape("line", { class: "zero", x1: x(0), x2: x(0), y1: TOP, y2: bottom }),
    shape("text", { x: x(0), y: bottom + 13, "text-anchor": "middle" }, "0"),
  );
  rows.forEach(([label, colour, relations], row) => {
    const y = TOP + ROW * (row + 0.5);
    parts.push(
      shape("text", { x: 0, y: y + 4 }, label),
      shape("line", { class: "rule", x1: `${LABELS}%`, x2: "100%", y1: y, y2: y }),
      relations.map(([value]) => shape("circle", { class: colour, cx: x(value), cy: y, r: 5, opacity: relations.length > 1 ? 0.6 : 1 })),
    );
    if (relations.length === 1) {
      const [[value]] = relations;
      const side = along(value) > 0.5 ? -1 : 1;
      parts.push(shape("text", { x: x(value), dx: 9 * side, y: y - 3, "text-anchor": side > 0 ? "start" : "end" }, short(value)));
    }
  });
  return shape("svg", { class: "drawing", height: bottom + 16, role: "img", "aria-label": "A number line" }, parts);
}

function profiles(rows) {
  const [HEIGHT, LABELS] = [100, 24];
  const up = scale(rows.flatMap(([, , relations]) => relations.flat()));
  const parts = rows.map(([label, colour, relations], row) => [
    shape("circle", { class: colour, cx: 5, cy: 14 + 20 * row, r: 4 }),
    shape("text", { x: 14, y: 18 + 20 * row }, label),
    relations.map((relation) => {
      const x = (k) => `${LABELS + ((99 - LABELS) * k) / (relation.length - 1)}%`;
      const y = (k) => HEIGHT * (1 - up(relation[k]));
      return relation.slice(1).map((_, k) => shape("line", { class: `profile ${colour}`, x1: x(k), y1: y(k), x2: x(k + 1), y2: y(k + 1) }));
    }),
  ]);
  return shape("svg", { class: "drawing", height: HEIGHT, role: "img", "aria-label": "The relation's entries, in order" }, parts);
}
