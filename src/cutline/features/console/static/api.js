// Calls to the server, and who is making them.

const ROLES = ["viewer", "submitter", "operator", "admin"];

export const session = {
  key: null,
  onLost: () => {},
  can: (role) => ROLES.indexOf(session.key.role) >= ROLES.indexOf(role),
  // As the server decides it: an operator stops anyone's work, and a submitter its own.
  canStop: (creator) => session.can("operator") || (session.can("submitter") && creator === session.key.actor),
};

export class Problem extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// A template tag for paths, which makes each value one path segment.
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export function query(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  return given.length ? `?${new URLSearchParams(given)}` : "";
}

export const get = (url, parameters = {}) => call("GET", url + query(parameters));
export const post = (url, body, headers) => call("POST", url, body, headers);

export async function call(method, url, body, headers = {}) {
  const isJson = body !== undefined && !(body instanceof FormData);
  let response;
  try {
    response = await fetch(url, {
      method,
      body: isJson ? JSON.stringify(body) : body,
      headers: { "Cutline-Console": "1", ...(isJson && { "Content-Type": "application/json" }), ...headers },
    });
  } catch {
    throw new Problem("The server cannot be reached.", 0);
  }
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 401 && session.key) session.onLost();
  throw new Problem(answer?.detail ?? `The server answered ${response.status}.`, response.status);
}

export function formData(fields) {
  const data = new FormData();
  for (const [name, value] of Object.entries(fields)) data.append(name, value);
  return data;
}

// An idempotency key for each distinct request of one form: sending the same again makes nothing new.
export function idempotency() {
  const keys = new Map();
  return (request) => {
    const text = JSON.stringify(request);
    if (!keys.has(text)) keys.set(text, crypto.getRandomValues(new Uint32Array(4)).join("-"));
    return { "Idempotency-Key": keys.get(text) };
  };
}
