// What may be recorded, for how long, and taking it all with you.

import { download, h } from "../dom.js";
import { counted, local, moment } from "../format.js";
import { refresh } from "../places.js";
import {
  badge,
  button,
  card,
  choice,
  confirmed,
  field,
  form,
  hint,
  inParts,
  mayWrite,
  row,
  submit,
  toast,
  toggle,
} from "../widgets.js";
import { deleting, erasing } from "./deleting.js";

const PAUSES = [
  ["Pause for 15 minutes", 15 / 1440],
  ["For an hour", 1 / 24],
  ["Until I resume", null],
];

export async function privacy(memory) {
  const [policy, settings, contents] = await Promise.all(
    ["activity/policy", "settings", "contents"].map((path) => memory.get(path)),
  );
  const erase = mayWrite() && (await erasing(memory));
  return h(
    "div.columns.even",
    h("div", recording(memory, policy), apps(memory, policy), keeping(memory, settings)),
    h("div", exporting(memory), mayWrite() && deleting(memory, contents), erase),
  );
}

function recording(memory, { paused, paused_until: until }) {
  const call = (path, values) => () => memory.post(path, values).then(refresh);
  const state = paused
    ? h("p", badge("Paused", "warn"), ` Nothing is recorded until ${until ? moment(local(until)) : "you resume"}.`)
    : h("p", badge("Allowed", "good"), " It records while ", h("code", "langsyne capture"), " runs.");
  const pauses = PAUSES.map(([label, duration]) => button(label, call("activity/pause", { duration })));
  return card(
    "Recording your screen",
    state,
    mayWrite() && row(paused ? button("Resume", call("activity/resume"), "primary") : pauses),
  );
}

function apps(memory, policy) {
  const change = (isAllowed, rule) => memory.post(isAllowed ? "activity/allow" : "activity/deny", rule);
  const unseen = policy.denied_apps.filter((name) => !policy.apps.some((app) => app.name === name));
  const app = ({ name, denied }) =>
    h(
      "li",
      toggle(name, !denied, (isAllowed) => change(isAllowed, { app: name })),
    );
  const rule = (by) => (value) =>
    h(
      "li",
      h("span", `${value} `, badge(by)),
      mayWrite() && button("Allow", () => change(true, { [by]: value }).then(refresh), "quiet"),
    );
  const rules = [
    unseen.map(rule("app")),
    policy.denied_sites.map(rule("site")),
    policy.denied_titles.map(rule("title")),
  ].flat();
  const kinds = [
    ["site", "The site"],
    ["app", "The app"],
    ["title", "Titles with"],
  ];
  const deny = ({ by, value }) => change(false, { [by]: value }).then(refresh);
  return card(
    "Apps that may be recorded",
    policy.apps.length
      ? inParts(h("ul.switches"), policy.apps, app)
      : hint("Each app is listed here once it has been seen."),
    h("h3", "Never recorded"),
    hint("Password managers and private windows are denied from the start."),
    rules.length > 0 && h("ul.rows", rules),
    mayWrite() &&
      form(
        "inline",
        deny,
        choice("Deny", "by", kinds),
        field("Name", "value", { required: true, placeholder: "bank.example" }),
        submit("Add", "plain"),
      ),
  );
}

function keeping(memory, settings) {
  const days = (label, name) =>
    field(label, name, { type: "number", min: 1, step: "any", value: settings[name], placeholder: "For good" });
  const set = (name) => (value) => memory.post("configure", { [name]: value });
  const save = async (values) => {
    const wanted = Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name, value ? Number(value) : null]),
    );
    if (!(await agreesToLoss(memory, wanted))) return;
    await memory.post("configure", wanted);
    toast("Saved.");
  };
  const fields = [
    days("Conversations, in days", "retention"),
    days("Activity, in days", "activity_retention"),
    mayWrite() && submit("Save", "plain"),
  ];
  return card(
    "Keeping and sharing",
    form("stack", save, h("fieldset.inline", { disabled: !mayWrite() }, fields)),
    toggle("Replace emails and phone numbers in new messages", settings.redact_contacts, set("redact_contacts")),
    toggle("Let assistants see my activity", settings.share_activity, set("share_activity")),
  );
}

/** A shorter retention deletes at once, so it is asked about like any other deletion. */
async function agreesToLoss(memory, wanted) {
  const { messages, pieces } = await memory.post("expiring", wanted);
  const going = [messages && counted(messages, "message"), pieces && `${counted(pieces, "piece")} of activity`];
  const loss = hint(
    `What is older than that will be deleted now: ${going.filter(Boolean).join(" and ")}. `,
    "Activity is never kept longer than conversations.",
  );
  return !(messages + pieces) || confirmed("Shorten how long it is kept?", "Delete them", loss);
}

function exporting(memory) {
  const save = async () => download(`langsyne-${memory.scope.person}.jsonl`, await memory.file("export"));
  return card(
    "Export",
    hint("Everything in this memory, as JSON Lines that can be imported again. The file is not encrypted."),
    button("Download everything", save),
  );
}
