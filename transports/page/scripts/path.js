// A machine's diagram with the path lit as far as the current step. diagrams/generate.py names the picture's parts.

const stepName = (step) => `${step.source ?? "start"}:${step.event}`;
const statusOf = (step) => (step.error && step.source === step.target ? "rejected" : step.target);

function elapsed(from, to) {
  const ms = new Date(to) - new Date(from);
  if (ms < 1000) return `${ms} ms`;
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

class Path {
  #steps;
  #onStep;
  #at;
  #picture;
  #buttons;
  #caption = el("p.caption", { "aria-live": "polite" });
  #back = el("button.icon", { "aria-label": "Previous step", onclick: () => this.move(-1) }, "←");
  #forward = el("button.icon", { "aria-label": "Next step", onclick: () => this.move(1) }, "→");

  constructor(machine, steps, onStep = () => {}) {
    this.#steps = steps;
    this.#onStep = onStep;
    this.#picture = el("div.picture", { "data-machine": machine }, byId(`machine-${machine}`).content.cloneNode(true));
    this.#picture.addEventListener("click", (event) => this.#goToPart(event.target.closest("[data-steps]")));
    this.#buttons = steps.map((step, index) => {
      const attributes = { "data-status": statusOf(step), onclick: () => this.goTo(index) };
      return el("button", attributes, step.event, step.count > 1 && ` ×${step.count}`);
    });
    this.element = card(
      "path",
      `Path of the ${machine}`,
      el("div.arrows", this.#back, this.#forward),
      el("ol.steps", this.#buttons.map((button) => el("li", button))),
      this.#caption,
      this.#picture,
    );
    this.goTo(steps.length - 1);
  }

  move(by) {
    if (this.#steps[this.#at + by]) this.goTo(this.#at + by);
  }

  goTo(index) {
    this.#at = index;
    const step = this.#steps[index];
    this.#light(this.#steps.slice(0, index + 1), step);
    this.#buttons.forEach((button, position) => {
      button.ariaCurrent = position === index ? "step" : null;
      button.classList.toggle("ahead", position > index);
    });
    this.#back.ariaDisabled = index === 0;
    this.#forward.ariaDisabled = index === this.#steps.length - 1;
    this.#describe(step);
    this.#onStep(step);
  }

  #light(taken, current) {
    for (const part of this.#picture.querySelectorAll("[data-steps]")) {
      const isOf = (step) => part.dataset.steps.split(" ").includes(stepName(step));
      part.classList.toggle("on-path", this.#steps.some(isOf));
      part.classList.toggle("lit", taken.some(isOf));
      part.classList.toggle("now", isOf(current));
      part.dataset.status = statusOf(taken.findLast(isOf) ?? this.#steps[0]);
    }
    for (const part of this.#picture.querySelectorAll("[data-state]")) {
      const state = (part.dataset.status = part.dataset.state);
      // The narrow layout draws a state at the end of each arrow to it. Only the one that was reached is lit.
      const reaches = (step) => step.target === state && (part.dataset.after?.split(" ").includes(stepName(step)) ?? true);
      part.classList.toggle("lit", state === "start" || taken.some(reaches));
      part.classList.toggle("now", reaches(current));
    }
  }

  #describe(step) {
    const since = step.source ? `after ${elapsed(this.#steps[0].time, step.time)}` : new Date(step.time).toLocaleString();
    const parts = [
      el("b", step.source ? `${step.source} → ${step.target}` : step.target),
      el("span.quiet", since, step.run && ` in run ${step.run}`),
      step.error && el("span.error", el("code", step.error.code), " ", said(step.error.message)),
    ];
    this.#caption.replaceChildren(...parts.filter(Boolean));
  }

  /** Where the path runs through a part more than once, each click goes to the next time. */
  #goToPart(part) {
    const names = part?.dataset.steps.split(" ") ?? [];
    const indexes = [...this.#steps.keys()].filter((index) => names.includes(stepName(this.#steps[index])));
    if (indexes.length) this.goTo(indexes.find((index) => index > this.#at) ?? indexes[0]);
  }
}
