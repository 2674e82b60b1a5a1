import { isObject } from "../base/objects.ts";

/** The card's own words. A name in braces stands for a value. */
export const ENGLISH = {
  result: "Result",
  noResult: "No result yet",
  running: "Running…",
  awaiting: "Waiting for the result of “{action}”…",
  nothingOpen: "Nothing here is open to you",
  noSuchPage: "There is no such page",
  start: "Start",
  backTo: "Back to {title}",
  cancel: "Cancel",
  goBack: "Go back",
  yes: "Yes",
  no: "No",
  none: "None",
  values: "Values",
  state: "State",
  removed: "removed",

  emptyList: "Nothing here yet",
  noMatches: "Nothing matches",
  shownOfTotal: "{shown} of {total}",
  nextPage: "Next page",
  filters: "Filters",
  apply: "Apply",
  clear: "Clear",
  any: "Any",
  select: "Select {title}",
  selectAll: "Select all",
  selected: "{count} selected",
  selectFewer: "Select {most} at most",
  bulkResult: "{done} done, {refused} refused",

  related: "Related",
  blocked: "Not available now",
  history: "History",
  noHistory: "Nothing has been recorded",
  olderEntries: "Older entries",
  by: "by {caller}",
  via: "via {client}",
  automatic: "automatically",

  attachment: "Attachment",
  download: "Download",
  downloadFile: "Download {name}",
  notSaved: "The file was not saved: this app did not allow it.",

  optional: "optional",
  choose: "Choose…",
  kind: "Kind",
  add: "Add",
  addTo: "Add to {label}",
  remove: "Remove",
  removeItem: "Remove {label}",
  clearGroup: "Clear {label}",
  search: "Search {label}",
  more: "More choices",
  timeZone: "Time zone: {zone}",
  leaveEmpty: "Leave empty",
  noLongerOffered: "This can no longer be done. What you typed stays here until you cancel.",
  notEmptied: "Saved, but this could not be emptied: {labels}",
  replayed: "This had been done already, and was not done again",
  changedToo: "Someone else has changed this too. Saving replaces their change.",
  noCurrency: "This needs one currency. Choose it, or records that share it.",
  required: "This is required.",
  fillOrLeaveEmpty: "Fill this in, or choose to leave it empty.",
  tooShort: "Use at least {least} characters.",
  tooLong: "Use at most {most} characters. This has {length}.",
  tooFew: "Add at least {least}.",
  tooMany: "Keep {most} at most.",
  notNumber: "Enter a number, such as {example}.",
  notWhole: "Enter a whole number.",
  tooManyDecimals: "Use at most {most} decimal places.",
  atLeast: "Enter {limit} or more.",
  atMost: "Enter {limit} or less.",
  moreThan: "Enter more than {limit}.",
  lessThan: "Enter less than {limit}.",
  incompleteDate: "Complete this, or empty it.",
  skippedTime: "The clocks skip this time in {zone}.",
  notJson: "This is not valid JSON.",

  invalidInput: "Something needs correcting",
  unauthenticated: "Not signed in",
  entitlement: "Over the limit",
  forbidden: "Not allowed",
  notFound: "Not found",
  illegalTransition: "That can’t be done now",
  conflict: "Something changed meanwhile",
  rateLimited: "Too many requests",
  unavailable: "Unavailable",
  internal: "Something went wrong",
  nothingDone: "Nothing was done",
  declined: "You declined.",
  cancelled: "You cancelled.",
  lookAgain: "Nothing was done. Look it over, and try again if you still want to.",
  noAnswer: "No answer came back.",
  serverRefused: "The server refused the request.",
  appRefused: "This app did not allow the call.",
  mayHaveGoneThrough: "It may have gone through, so check before you try again.",
  wasMade: "The change itself was made.",
  reference: "Reference {id}",
  outOfDate: "This may be out of date",
  gone: "This record is gone",
  goneDetail: "It was removed, or is no longer open to you.",
};

/** The name of one of the card's own texts. */
export type MessageName = keyof typeof ENGLISH;

/** The card's own words by locale, such as `de` or `pt-BR`. A text that is left out stays in English. */
export type CardMessages = Record<string, Partial<Record<MessageName, string>>>;

const PLACEHOLDER = /\{\w+\}/g;

/** Messages as JSON, by locales in lower case. Throws on a locale, a name or a placeholder that is not known. */
export function messagesJson(messages: CardMessages): string {
  const mistake = (reason: string): TypeError => new TypeError(`Cannot use the card's messages: ${reason}`);
  if (!isObject(messages)) throw mistake('expected texts by locale, such as { de: { cancel: "Abbrechen" } }');
  const locales = Object.entries(messages).map(([locale, texts]) => {
    if (!/^[a-z]{2,3}([-_][a-z\d]{2,8})*$/i.test(locale) || !isObject(texts)) {
      throw mistake(`"${locale}" must be a locale such as de or pt-BR, with an object of texts`);
    }
    for (const [name, text] of Object.entries(texts)) {
      if (!Object.hasOwn(ENGLISH, name)) {
        throw mistake(`"${name}" is not one of ${Object.keys(ENGLISH).join(", ")}`);
      }
      if (typeof text !== "string") throw mistake(`${locale}.${name} must be text`);
      const english = ENGLISH[name as MessageName];
      const stray = text.match(PLACEHOLDER)?.find((placeholder) => !english.includes(placeholder));
      if (stray) throw mistake(`${locale}.${name} has ${stray}, which is not in "${english}"`);
    }
    return [locale.toLowerCase().replaceAll("_", "-"), texts];
  });
  return JSON.stringify(Object.fromEntries(locales));
}
