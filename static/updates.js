// Keeps a page up to date. The page asks the server for its state, shows the answer, pauses, and
// asks again. It never has two requests open, so a slow page or server builds no queue.
import { openSocket } from "./sockets.js";

// A network that is gone closes no connection, so silence also counts as a failure.
const TIMEOUT_MS = 20_000;

/**
 * A way to reach the server. It requests the first state, and returns a function that requests
 * the next. It calls `receive` with each state, and `fail` if it cannot get one.
 * @template State
 * @typedef {(signal: AbortSignal, receive: (state: State) => void, fail: () => void) => () => void} Source
 */

/**
 * @template State
 * @typedef {object} Page
 * @property {(state: State) => unknown} show
 * @property {() => void} [showFailure] The requests go on, and `show` is called once one works.
 * @property {number} pauseMs The time from an answer or a failure to the next request.
 * @property {(state: State) => number} [pauseAfter] Replaces `pauseMs` after an answer.
 * @property {number} [firstPauseMs]
 * @property {boolean} [whileHidden] Whether a tab in the background asks too.
 */

/**
 * A view as the source. A redirect is a failure, since it leads to the sign-in page.
 * @template State
 * @param {() => string} address
 * @param {(text: string) => State | null} parse Null is a failure.
 * @returns {Source<State>}
 */
export function overHttp(address, parse = JSON.parse) {
  return (signal, receive, fail) => {
    async function request() {
      const state = await fetch(address(), { redirect: "error", signal })
        .then(async (response) => (response.ok ? parse(await response.text()) : null))
        .catch(() => null);
      if (signal.aborted) return;
      if (state === null) fail();
      else receive(state);
    }
    request();
    return request;
  };
}

/**
 * A `PageStateConsumer` as the source. It also sends the state unasked when a change is announced.
 * @template State
 * @param {string} path
 * @returns {Source<State>}
 */
export function overSocket(path) {
  return (signal, receive, fail) => {
    const socket = openSocket(path);
    socket.addEventListener("message", ({ data }) => receive(JSON.parse(data)), { signal });
    socket.addEventListener("close", fail, { signal });
    signal.addEventListener("abort", () => socket.close());
    return () => socket.send("");
  };
}

/**
 * @template State
 * @param {Source<State>} source
 * @param {Page<State>} page
 */
export function keepUpdated(source, page) {
  let connection = new AbortController();
  /** @type {(() => void) | null} */
  let requestNext = null;
  let timer = setTimeout(request, page.firstPauseMs ?? 0);

  /** @type {(action: () => void, ms: number) => void} */
  const schedule = (action, ms) => {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  };

  function request() {
    if (document.hidden && !page.whileHidden) return schedule(request, page.pauseMs);
    schedule(fail, TIMEOUT_MS);
    if (requestNext) requestNext();
    else requestNext = source(connection.signal, receive, fail);
  }

  /** @param {State} state */
  function receive(state) {
    schedule(request, page.pauseAfter?.(state) ?? page.pauseMs);
    page.show(state);
  }

  function fail() {
    stop();
    schedule(request, page.pauseMs);
    page.showFailure?.();
  }

  function stop() {
    clearTimeout(timer);
    connection.abort();
    connection = new AbortController();
    requestNext = null;
  }

  function reconnect() {
    stop();
    request();
  }

  return { stop, reconnect };
}
