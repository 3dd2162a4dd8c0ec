// Saving the exports, naming the cell under the pointer, and printing.

for (const button of document.querySelectorAll("[data-export]")) {
  const name = button.dataset.export;
  const pictured = () => Uint8Array.from(atob(button.closest("figure").querySelector("img").src.split(",")[1]), (char) => char.charCodeAt(0));
  button.addEventListener("click", () => download(name, data.exports[name] ?? pictured()));
}

for (const picture of document.querySelectorAll("[data-matrix]")) {
  const { box, regions, order, maps } = data.matrices;
  const { values, unit } = maps[picture.dataset.matrix];
  const readout = picture.closest("figure").querySelector("output");
  picture.addEventListener("pointermove", ({ offsetX, offsetY }) => {
    const shares = [(offsetY / picture.clientHeight - box.top) / box.height, (offsetX / picture.clientWidth - box.left) / box.width];
    const ends = shares.map((share) => order[Math.floor(share * order.length)]);
    const [low, high] = [Math.min(...ends), Math.max(...ends)];
    const value = low < high ? values?.[(low * (2 * order.length - low - 3)) / 2 + high - 1] : undefined;
    const names = ends.map((end) => regions[end]).join(" with ");
    readout.value = picture.title = ends.includes(undefined) ? "" : value === undefined ? names : `${names}: ${value} ${unit}`;
  });
}

let folded = []; // a record is printed whole
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("dialog details:not([open])")];
  for (const each of folded) each.open = true;
});
addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)));
