// Measures active time. A gap between input events counts up to MAX_IDLE_SECONDS; time in another tab does not count.

const MAX_IDLE_SECONDS = 120;

let lastEventTime = performance.now();
let activeSeconds = 0;
let hadActivity = false;

function recordActivity(countElapsed = true) {
  const now = performance.now();
  if (countElapsed) activeSeconds += Math.min((now - lastEventTime) / 1000, MAX_IDLE_SECONDS);
  lastEventTime = now;
  hadActivity = true;
}

for (const type of ["keydown", "pointerdown", "wheel"]) {
  addEventListener(type, () => recordActivity(), { capture: true, passive: true });
}
document.addEventListener("visibilitychange", () => recordActivity(document.hidden));

/** Return the active seconds since the previous call, and reset the counter. */
export function consumeSeconds() {
  const seconds = activeSeconds;
  activeSeconds = 0;
  return seconds;
}

/** Call `callback` at the end of each minute in which the rater was active. */
export function startHeartbeat(callback) {
  setInterval(() => {
    if (hadActivity) callback();
    hadActivity = false;
  }, 60_000);
}
