// Fits what is too wide for the page: equations break, results shrink a little, tables stack.
(() => {
  const all = (selector) => [...document.querySelectorAll(`article ${selector}`)];

  // Take a pixel at a time off the font, down to `least`. Says whether that was enough.
  function shrink(element, tooWide, least) {
    element.style.fontSize = "";
    let size = parseFloat(getComputedStyle(element).fontSize);
    while (tooWide() && --size >= least) element.style.fontSize = `${size}px`;
    return !tooWide();
  }

  // Gather nodes into pieces, between which a line may break.
  function gather(parent, startsPiece) {
    let piece;
    return [...parent.children].flatMap((node, index) => {
      const fresh = !index || startsPiece(node);
      if (fresh) parent.insertBefore((piece = document.createElement("mjx-piece")), node);
      piece.append(node);
      return fresh ? [piece] : [];
    });
  }

  // MathJax 3 breaks no lines. Break at a wide space, else before a relation, else before a sign.
  function fitEquation(container) {
    const math = container.querySelector("mjx-math");
    const room = container.parentElement.closest("div, p, li, td, dd") ?? document.body;
    const tooWide = () => math.getBoundingClientRect().right > room.getBoundingClientRect().right + 1;
    math.style.fontSize = "";
    if (tooWide() && !math.querySelector("mjx-piece")) {
      const wide = (node) => node.matches("mjx-mstyle, mjx-mspace") && !node.querySelector("mjx-c");
      const spaces = new Set([...math.children].filter(wide).map((node) => node.nextSibling));
      const operator = (space) => (node) => node.matches(`mjx-mo[space="${space}"]`);
      for (const clause of gather(math, (node) => spaces.has(node)))
        for (const side of gather(clause, operator(4))) gather(side, operator(3));
      math.classList.add("breaks");
    }
    shrink(math, tooWide, 9);
  }

  // Columns that were printed to line up are worth a smaller font. If that fails, lines wrap.
  function fitPrinted(pre) {
    pre.style.whiteSpace = "pre";
    if (!shrink(pre, () => pre.scrollWidth > pre.clientWidth, 9)) pre.style.fontSize = "";
    pre.style.whiteSpace = "";
  }

  // As a last resort each row becomes a list, with its column's heading beside every cell.
  function fitTable(table) {
    table.classList.remove("stacked");
    const tooWide = () => table.offsetWidth > table.parentElement.clientWidth + 1;
    if (shrink(table, tooWide, 10)) return;
    const heads = [...(table.tHead?.rows ?? [])].map((row) =>
      [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell.innerText.trim())),
    );
    for (const row of table.querySelectorAll("tbody tr"))
      [...row.cells].forEach((cell, index, cells) => {
        const above = heads.map((head) => head.at(index - cells.length));
        cell.dataset.heading = above.filter(Boolean).join(", ");
      });
    table.style.fontSize = "";
    table.classList.add("stacked");
  }

  let width;
  function fit() {
    if (width === innerWidth) return; // a phone also resizes when its address bar hides
    width = innerWidth;
    all("table").forEach(fitTable);
    all("mjx-container").forEach(fitEquation);
    all(":is(.stream, .text_plain) pre").forEach(fitPrinted);
    for (const box of all(".picture")) // one that must scroll does so by keyboard too
      if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }

  window.fitted = new Promise((loaded) => addEventListener("load", loaded))
    .then(() => window.MathJax?.startup?.promise)
    .then(() => document.fonts.ready)
    .then(() => {
      fit();
      addEventListener("resize", fit);
      const refitTables = () => all("table").forEach(fitTable); // the dark theme pads an output
      new MutationObserver(refitTables).observe(document.documentElement, { attributeFilter: ["data-theme"] });
    });
})();
