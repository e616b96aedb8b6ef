// Messages as they were said: by themselves, and as the sources of something remembered.

import { fill, h, outside } from "./dom.js";
import { capitalised, counted, moment, shortened } from "./format.js";
import { place } from "./places.js";
import { button, hint } from "./widgets.js";

const USUAL_LENGTH = 900;
const LEAD_IN = 120;
const SOURCES_SHOWN = 4;
const SPEAKERS = { user: "You", screen: "On the screen", correction: "Your correction" };

export const speakerOf = (name) => (Object.hasOwn(SPEAKERS, name) ? SPEAKERS[name] : capitalised(name));

/** Of its window or its conversation. Null if that has only an id. */
export function titleOf({ metadata, conversation }) {
  if (typeof metadata.title === "string" && metadata.title) return metadata.title;
  return /[0-9a-f]{10}/.test(conversation) ? null : conversation;
}

/** Who, when and where. */
export function byline(message, ...extras) {
  const { speaker, at, app, metadata } = message;
  const seenIn = speaker === "screen" && h("span", outside(metadata.url, shortened(titleOf(message) ?? "", 80)));
  return h("p.byline", h("b", speakerOf(speaker)), h("span", moment(at)), app && h("span", app), seenIn, extras);
}

export const toConversation = (id) => h("a", { href: place("messages", { id }) }, "Open the conversation");

/** A long text is cut to the part around `quote`, until the rest is asked for. */
export function words(text, quote = "", most = USUAL_LENGTH) {
  const at = quote ? text.indexOf(quote) : -1;
  const part = (start, end) =>
    at < 0 ? text.slice(start, end) : [text.slice(start, at), h("mark", quote), text.slice(at + quote.length, end)];
  const element = h("p.words", { dir: "auto" });
  if (text.length <= most) return fill(element, part(0));
  const start = at + quote.length > most ? Math.max(at - LEAD_IN, 0) : 0;
  const whole = button("Show all", () => fill(element, part(0)), "quiet");
  return fill(element, start > 0 && "…", part(start, start + most), "… ", whole);
}

/** The latest of these messages, each after the turn that it answered. A source is `{ message_id, quote }`. */
export async function sourcesIn(memory, sources) {
  const shown = await Promise.all(sources.slice(-SOURCES_SHOWN).map((each) => inItsConversation(memory, each)));
  const earlier = sources.length - shown.length;
  if (!shown.some(Boolean)) return hint("No message stands behind this.");
  return [earlier > 0 && hint(`It was also said in ${counted(earlier, "earlier message")}.`), shown];
}

async function inItsConversation(memory, { message_id: id, quote }) {
  const [message] = await memory.items("messages", { id });
  if (!message) return null;
  const { conversation } = message;
  const [before] = conversation ? await memory.items("messages", { conversation, before: id, last: 1 }) : [];
  const leadIn = before?.text && h("p.beside", `${speakerOf(before.speaker)}: ${shortened(before.text, 160)}`);
  return h("blockquote", leadIn, words(message.text, quote, 500), byline(message, toConversation(id)));
}
