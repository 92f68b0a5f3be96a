// Repeats work while a view is on show.

/** Resolves after a time, or as soon as `signal` aborts. */
export function pause(seconds, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(end, seconds * 1000);
    function end() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    }
    signal?.addEventListener("abort", end);
  });
}

/**
 * Run `work(signal)` while the tab is visible, and again each time that it comes back.
 * A browser allows six connections to a host, so hidden tabs must give theirs up.
 */
export function whileVisible(work, signal) {
  let running;
  function update() {
    running?.abort();
    if (document.hidden || signal?.aborted) return;
    running = new AbortController();
    work(running.signal);
  }
  document.addEventListener("visibilitychange", update, { signal });
  signal?.addEventListener("abort", update);
  update();
}

/** Call `work` now, and `seconds` after each call ends. The result brings the next call forward. */
export function every(seconds, work, { signal, onError = reportError } = {}) {
  let hurry = new AbortController();
  whileVisible(async (visible) => {
    while (!visible.aborted) {
      hurry = new AbortController();
      const next = AbortSignal.any([visible, hurry.signal]);
      try {
        await work(visible);
      } catch (error) {
        if (!visible.aborted && error.code !== "unreachable") onError(error);
      }
      if (!next.aborted) await pause(seconds, next);
    }
  }, signal);
  return () => hurry.abort();
}
