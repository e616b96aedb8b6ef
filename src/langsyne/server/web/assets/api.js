// The HTTP API. The key travels in a header and never in a cookie, so no other site can make a browser send it.

const ROOT = "api/v1/";
const STORED = "langsyne-key";

/** What the key is bound to, and the memory in view. */
export const session = { caller: null, scope: null };

export const storedKey = () => sessionStorage.getItem(STORED) ?? localStorage.getItem(STORED);
export const keepKey = (key, { lasting }) => (lasting ? localStorage : sessionStorage).setItem(STORED, key);

export function dropKey() {
  sessionStorage.removeItem(STORED);
  localStorage.removeItem(STORED);
}

class Refusal extends Error {
  constructor({ code, message }) {
    super(message);
    this.code = code;
  }
}

const unreachable = () => new Refusal({ code: "unreachable", message: "the server does not answer. Is it running?" });
const given = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => (value ?? "") !== ""));
export const query = (values) => new URLSearchParams(given(values));

export async function send(url, { key = storedKey(), body, ...options } = {}) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
  const response = await fetch(url, { ...options, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw unreachable();
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => null);
  if (response.status === 401 && session.caller) dispatchEvent(new Event("signed-out"));
  throw answer?.error ? new Refusal(answer.error) : unreachable();
}

const getting = (path, values) => send(`${ROOT}${path}?${query(values)}`);
const posting = (path, body) => send(ROOT + path, { method: "POST", body });

/** Routes that are about no one memory. */
export const account = {
  whoami: async (key) => (await send(`${ROOT}whoami`, { key })).json(),
  get: async (path, values = {}) => (await getting(path, values)).json(),
  post: async (path, values) => (await posting(path, values)).json(),
};

/** The routes of one memory. It stays that memory's, whichever comes into view while a call is under way. */
export class Memory {
  constructor(scope) {
    this.scope = scope;
  }

  get = (path, values) => account.get(path, { ...this.scope, ...values });
  post = (path, values) => account.post(path, { ...this.scope, ...values });
  items = async (path, values) => (await this.get(path, values)).items;
  file = async (path) => (await getting(path, this.scope)).blob();

  /** Every page of a list. */
  async all(path, values) {
    const found = [];
    for (let page = {}; page.next_cursor !== null; found.push(...page.items)) {
      page = await this.get(path, { ...values, limit: 1000, cursor: page.next_cursor });
    }
    return found;
  }

  /** Calls `onLine` with each line of a streamed answer. */
  async stream(path, values, onLine) {
    const response = await posting(path, { ...this.scope, ...values });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const read = linesOf(onLine);
    for (let text = "", piece; !(piece = await reader.read()).done;) read((text += piece.value));
  }

  /** Not by `fetch`, which cannot say how much has been sent. */
  upload(file, options, { onSent, onLine }) {
    return new Promise((resolve, reject) => {
      const request = new XMLHttpRequest();
      const read = linesOf(onLine);
      const readOn = (end = "") =>
        Promise.resolve(request.responseText + end)
          .then(read)
          .catch(reject);
      request.open("POST", `${ROOT}import?${query({ ...this.scope, ...options, name: file.name })}`);
      request.setRequestHeader("authorization", `Bearer ${storedKey()}`);
      request.upload.onprogress = ({ loaded, total }) => onSent(loaded, total);
      request.onprogress = () => readOn();
      request.onload = () => readOn("\n").then(resolve);
      request.onerror = () => reject(new Error("it could not be sent. If it is a folder, zip it first"));
      request.send(file);
    });
  }
}

/** Reads JSON Lines from a text that grows. A failure comes as the last line. */
function linesOf(onLine) {
  let done = 0;
  return (text) => {
    const lines = text.slice(done, (done = text.lastIndexOf("\n") + 1)).split("\n");
    for (const line of lines.filter(Boolean).map((each) => JSON.parse(each))) {
      if (line.error) throw new Refusal(line.error);
      onLine(line);
    }
  };
}
