// @ts-check
// The page on which a diagram is checked. Each function waits until the frame has gone quiet.
const QUIET_MS = 80;
const MAX_ROUNDS = 10;
const [gauge, frame] = [0, 1].map(() => document.createElement("iframe"));
let messages = 0;
let ever = false;

addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow || data?.type !== "tirx-matrix-dataflow:height") return;
  messages += 1;
  ever = true;
});

async function settle() {
  for (let round = 0, before = -1; round < MAX_ROUNDS && before < messages; round++) {
    before = messages;
    // Frames, unlike a timer, also wait for a busy machine.
    for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
  }
}

/** @param {string} address */
async function load(address) {
  frame.dataset.tiledoc = "";
  for (const element of [frame, gauge]) {
    element.style.cssText = "position:absolute;top:0;width:700px;height:10px;border:0";
    element.scrolling = "no";
    element.src = address;
    await new Promise((resolve) => {
      element.onload = resolve;
      document.body.append(element);
    });
  }
  await settle();
}

/** @param {number} width */
async function resize(width) {
  messages = 0;
  frame.style.width = gauge.style.width = `${width}px`;
  await settle();
  return { ever, messages, height: frame.clientHeight };
}

/** @param {string} theme */
async function announce(theme) {
  messages = 0;
  document.documentElement.dataset.theme = theme;
  await settle();
  return messages;
}
