// Deleting in two steps: the server's preview is shown, and its token then deletes exactly that.

import { h } from "./dom.js";
import { counted, moment, shortened } from "./format.js";
import { refresh } from "./places.js";
import { speakerOf, words } from "./quotes.js";
import { button, confirmed, hint, inParts, mayWrite, toast } from "./widgets.js";

const AT_ONCE = 5;
const BECOMES = {
  current: "Holds again",
  planned: "Is planned again",
  superseded: "No longer holds",
  conflicted: "Is in conflict",
  retracted: "Is taken back",
};

export const previewOf = (memory, chosen) => memory.post("forget", { ...chosen, preview: true });

export async function carryOut(memory, { token }) {
  if (token) await memory.post("forget", { confirm: token });
}

/** The words that would go, and each fact that would go or change. */
export function consequences({ passages, facts }) {
  const passage = ({ speaker, at, text, remains }) =>
    h(
      "blockquote",
      words(text, "", 200),
      remains && hint(`This part stays: ${shortened(remains, 200)}`),
      h("p.byline", h("b", speakerOf(speaker)), h("span", moment(at))),
    );
  const change = ({ text, before, after }) =>
    h("li", h("span", h("b", `${after ? (before ? BECOMES[after] : "Is learned instead") : "Is forgotten"}: `), text));
  const survivorsFirst = facts.toSorted((one, other) => !one.after - !other.after);
  return [
    passages.length > 0 && [
      h("h3", `What goes: ${counted(passages.length, "passage")}`),
      inParts(h("div.stack"), passages, passage, AT_ONCE),
    ],
    facts.length > 0 && [h("h3", "What changes"), inParts(h("ul.rows"), survivorsFirst, change, AT_ONCE)],
    hint(passages.length > 0 && "Importing these words again will not bring them back. ", "This cannot be undone."),
  ];
}

/** Asks, and says whether it was deleted. `lead` makes the dialog's opening from the preview. */
export async function deletedAfterAsking(memory, title, chosen, lead = () => null) {
  const preview = await previewOf(memory, chosen);
  const isAgreed = await confirmed(title, "Delete", lead(preview), consequences(preview));
  if (isAgreed) await carryOut(memory, preview);
  return Boolean(isAgreed);
}

export function deleteMessage(memory, id) {
  const action = async () => {
    if (!(await deletedAfterAsking(memory, "Delete this message?", { id }))) return;
    toast("The message is deleted.");
    refresh();
  };
  return mayWrite() && button("Delete", action, "quiet");
}
