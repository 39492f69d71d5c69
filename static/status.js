// An unfinished attempt's state, as the server pushes it.
import { keepUpdated, overSocket } from "./updates.js";

const RETRY_MS = 1000;
const ASK_AGAIN_MS = 6000;

// Returns a function that gives the whole seconds left.
export function countdown(status) {
  const told = performance.now();
  const passed = () => (status.is_clock_running ? (performance.now() - told) / 1000 : 0);
  return () => Math.max(0, Math.ceil(status.seconds_left - passed()));
}

// Returns a function that connects anew.
export function followStatus(url, desktop, onStatus, onLost) {
  return keepUpdated(overSocket(`${url}status`), {
    show: onStatus,
    showFailure: () => desktop.isConnected || onLost(),
    pauseMs: RETRY_MS,
    pauseAfter: () => ASK_AGAIN_MS, // in case an announcement was lost
    whileHidden: true,
  }).reconnect;
}
