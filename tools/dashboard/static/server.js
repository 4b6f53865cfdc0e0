// The page keeps no connection to its server, so there is none to lose.

import { span } from "./words.js";

const TIMEOUT_MS = 4000;

let overview = { daemons: [], streams: [], destinations: [], troubles: [], waiting: null };
let answeredAt = Date.now();

export async function ask(path, query = {}) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

/** The server's overview or, without the server, its last one with every stream stale. */
export async function askOverview() {
  try {
    overview = await ask("api/streams");
    answeredAt = Date.now();
    return overview;
  } catch {
    return withoutServer((Date.now() - answeredAt) / 1000);
  }
}

function withoutServer(seconds) {
  const text = `Its server does not answer, so all that follows is ${span(seconds)} old. Trying again…`;
  const stale = { state: "stale", verdict: "stale", mood: "stale", live: false, p_star: null, troubles: [] };
  const aged = ({ heard_age: age }) => ({ heard_age: age === null ? null : age + seconds });
  return {
    offline: true,
    mood: "fault",
    verdict: "1 problem",
    daemons: [],
    destinations: [],
    streams: overview.streams.map((stream) => ({ ...stream, ...stale, ...aged(stream) })),
    troubles: [{ level: "fault", kind: "offline", subject: "dashboard", stream: null, text }],
  };
}
