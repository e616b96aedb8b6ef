// The journal itself: the conversation around one message, a span of time, or the latest of all.

import { deletedAfterAsking, deleteMessage } from "../deletion.js";
import { h } from "../dom.js";
import { counted, day } from "../format.js";
import { go, place } from "../places.js";
import { byline, titleOf, words } from "../quotes.js";
import { changed } from "../remembered.js";
import { button, card, empty, field, form, growing, hint, mayWrite, submit, toImport } from "../widgets.js";

const PAGE = 30;

export async function messages(memory, { id, since, until }) {
  const [chosen] = id ? await memory.items("messages", { id }) : [];
  if (id && !chosen)
    return empty(
      "This message is gone",
      "It has been deleted.",
      h("a.button", { href: place("messages") }, "Read the rest"),
    );
  const conversation = chosen?.conversation;
  const filter = { conversation, since, until };
  const draw = (message) => turn(memory, message, { isChosen: message.id === id, isInContext: Boolean(conversation) });

  // One more than a page is fetched, to learn whether there is another.
  let [before, after] = [id, id];
  const earlier = async () => {
    const found = await memory.items("messages", { ...filter, before, last: PAGE + 1 });
    before = found.slice(-PAGE)[0]?.id;
    return { elements: found.slice(-PAGE).map(draw), hasMore: found.length > PAGE };
  };
  const later = async () => {
    const { items, next_cursor } = await memory.get("messages", { ...filter, after, limit: PAGE });
    after = items.at(-1)?.id;
    return { elements: items.map(draw), hasMore: next_cursor !== null };
  };
  const newestFirst = async () => {
    const page = await earlier();
    return { ...page, elements: page.elements.reverse() };
  };

  const list = h("ol.turns", chosen && draw(chosen));
  if (chosen) {
    const [above, below] = await Promise.all([earlier(), later()]);
    const [up] = growing(list, above, earlier, { label: "Earlier", upwards: true });
    const [, down] = growing(list, below, later, { label: "Later" });
    return card(
      [
        titleOf(chosen) ?? (conversation ? "A conversation" : "Around this message"),
        conversation && deleteAll(memory, chosen),
      ],
      up,
      list,
      down,
    );
  }
  const [next, label] = since ? [later, "Later"] : [newestFirst, "Earlier"];
  const shown = growing(list, await next(), next, { label });
  const dates = form(
    "row",
    (values) => go("messages", values),
    field("From", "since", { type: "date", value: since }),
    field("To", "until", { type: "date", value: until }),
    submit("Show", "plain"),
  );
  const none = since || until ? empty("Nothing was said then", "Try other dates.") : nothingYet();
  return card(since ? `From ${day(since)}` : "The latest first", dates, list.firstChild ? shown : none);
}

function nothingYet() {
  return empty("No messages yet", "Import a chat, or connect an assistant.", toImport());
}

function turn(memory, message, { isChosen, isInContext }) {
  const { id, text, speaker, tools, conversation } = message;
  const link =
    !isInContext &&
    conversation &&
    speaker !== "screen" &&
    h("a", { href: place("messages", { id }) }, titleOf(message) ?? "In its conversation");
  const attributes = isChosen ? { "aria-current": "true", "data-first": true, tabindex: -1 } : {};
  return h(
    speaker === "user" ? "li.own" : "li",
    attributes,
    byline(message, link, deleteMessage(memory, id)),
    text
      ? words(text)
      : hint(
          `Used ${
            tools
              .map((tool) => tool.name)
              .filter(Boolean)
              .join(", ") || "a tool"
          }.`,
        ),
  );
}

function deleteAll(memory, { conversation }) {
  const action = async () => {
    const size = ({ forgotten }) => h("p", `Its ${counted(forgotten, "message")} go.`);
    if (!(await deletedAfterAsking(memory, "Delete this conversation?", { conversation }, size))) return;
    go("messages");
    changed(memory, "The conversation is deleted.");
  };
  return mayWrite() && button("Delete the conversation", action, "quiet");
}
