// Sliders without a kernel. The build drew every frame (mrl/plots/display.py); this picks one.
function makePlayer(box) {
  const { sliders, frames, titles } = JSON.parse(box.dataset.player);
  const img = box.querySelector("img");
  const add = (parent, tag, properties) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const panel = add(box, "div", { className: "player", role: "group", ariaLabel: "Figure controls" });
  const status = add(box, "p", { className: "visually-hidden", role: "status" });
  const description = img.alt;
  let timer = null;

  const controls = sliders.map(({ name, labels, start, plays }) => {
    const label = add(panel, "label");
    add(label, "span", { textContent: name });
    const input = add(label, "input", { type: "range", max: labels.length - 1, value: start });
    input.ariaLabel = name;
    const value = add(label, "span", { className: "value", ariaHidden: true });
    value.style.minWidth = `${Math.min(12, Math.max(...labels.map((text) => text.length)))}ch`;
    const button = plays && labels.length > 1 && add(panel, "button", { type: "button" });
    return { name, labels, input, value, button };
  });

  function label() {
    for (const { name, labels, input, value, button } of controls) {
      value.textContent = input.ariaValueText = labels[input.value];
      if (button) {
        button.textContent = timer?.input === input ? "Pause" : "Play";
        button.ariaLabel = `${button.textContent} ${name}`;
      }
    }
  }

  function draw() {
    const index = controls.reduce((at, c) => at * c.labels.length + c.input.valueAsNumber, 0);
    const setting = controls.map((c) => `${c.name} ${c.labels[c.input.value]}`).join(", ");
    box.querySelector("source")?.remove();
    img.src = frames[index];
    img.alt = `${description} Now showing ${setting}. ${titles[index]}`;
    if (!timer) status.textContent = titles[index]; // read aloud, unless it is racing past
    label();
  }

  function stop() {
    clearInterval(timer?.id);
    timer = null;
    draw();
  }

  function play(input) {
    const last = Number(input.max);
    const advance = () => (input.stepUp(), input.valueAsNumber === last ? stop() : draw());
    if (input.valueAsNumber === last) input.value = 0;
    // About eight seconds in all, with time to read each step of a short run.
    timer = { input, id: setInterval(advance, Math.min(900, Math.max(80, 8000 / last))) };
    draw();
  }

  for (const { input, button } of controls) {
    input.addEventListener("input", stop);
    if (button)
      button.addEventListener("click", () => {
        const wasPlaying = timer?.input === input;
        stop();
        if (!wasPlaying) play(input);
      });
  }
  // Only a reader who reaches for the controls pays for the frames.
  const preload = () => (box.preloaded ??= frames.map((src) => Object.assign(new Image(), { src })));
  for (const event of ["focusin", "pointerenter"]) panel.addEventListener(event, preload);
  label();
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll("[data-player]").forEach(makePlayer));
