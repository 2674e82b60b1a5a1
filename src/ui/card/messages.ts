import { isObject } from "../../base/objects.ts";

/**
 * The card's own texts. A placeholder in braces is replaced with a value. The names and the placeholders are
 * public, because authors write their translations against them.
 */
export const ENGLISH = {
  /** The heading that screen readers get while there is no result. */
  result: "Result",
  noResult: "No result yet",
  running: "Running…",
  waitingForResult: "Waiting for the result of “{action}”…",
  /** On a web page, for a person who may see no list and no form. */
  noAccess: "You have no access to anything here",
  pageNotFound: "Page not found",
  /** The name that screen readers give to a web page's tabs. */
  navigation: "Start",
  backTo: "Back to {title}",
  cancel: "Cancel",
  /** Replaces `cancel` beside an action whose title starts with the same word, such as "Cancel order". */
  goBack: "Go back",
  yes: "Yes",
  no: "No",
  /** Shown for an empty array or object. */
  none: "None",
  /** The name that screen readers give to a table that has no label. */
  values: "Values",
  /** The heading of a list's last column. */
  state: "State",
  /** Replaces the state of a record that was removed. */
  removed: "removed",

  /** An amount whose currency is not known. */
  inSmallestUnit: "{amount} (smallest unit)",

  // Lists
  emptyList: "Nothing here yet",
  noMatches: "No matches",
  shownOfTotal: "{shown} of {total}",
  nextPage: "Next page",
  filters: "Filters",
  /** The button that applies the filters. */
  apply: "Apply",
  /** The button that clears the filters, or a group of fields in a form. */
  clear: "Clear",
  /** The option of a filter that matches every record. */
  any: "Any",
  selectRow: "Select {title}",
  selectAll: "Select all",
  selectedCount: "{count} selected",
  tooManySelected: "Select at most {max}",
  bulkResult: "{done} done, {refused} refused",

  // Records
  related: "Related",
  blockedActions: "Not available now",
  history: "History",
  noHistory: "No history yet",
  olderEntries: "Older entries",
  byCaller: "by {caller}",
  viaClient: "via {client}",
  /** Replaces `byCaller` in the history, for a transition that a timer ran. */
  byTimer: "automatically",

  // Attachments
  attachment: "Attachment",
  download: "Download",
  downloadFile: "Download {name}",
  downloadBlocked: "The chat app blocked the download.",

  // Forms
  optional: "optional",
  /** The empty option of a required menu. */
  choose: "Choose…",
  /** The label of the menu that chooses between the variants of a union. */
  kind: "Kind",
  /** The button that sends an edit. */
  save: "Save",
  add: "Add",
  addRow: "Add to {label}",
  remove: "Remove",
  removeRow: "Remove {label}",
  clearGroup: "Clear {label}",
  search: "Search {label}",
  moreChoices: "More choices",
  timeZone: "Time zone: {zone}",
  /** The hint of an amount whose currency is not known. */
  smallestUnit: "In the currency’s smallest unit, such as cents",
  numberOrWord: "A number, or: {words}",
  leaveEmpty: "Leave empty",
  noLongerAvailable: "This action is no longer available. What you typed is kept until you cancel.",
  notCleared: "Saved, but could not clear: {labels}",
  alreadyDone: "This was already done, so it was not repeated",

  // Errors in a form's fields
  fieldConflict: "This has changed since you began. Saving replaces that change.",
  noCurrency: "Choose the currency first.",
  currencyChanged: "The currency has changed. Check this amount.",
  required: "This is required.",
  fillOrLeaveEmpty: "Fill this in, or choose to leave it empty.",
  tooShort: "Use at least {min} characters.",
  tooLong: "Use at most {max} characters. This has {length}.",
  tooFewItems: "Add at least {min}.",
  tooManyItems: "Keep at most {max}.",
  /** The choice of a file, in a union. */
  file: "File",
  /** Beside the button that picks a file. */
  dropFile: "or drop it here",
  fileReading: "Reading…",
  fileNotRead: "The file is still being read. Try again in a moment.",
  fileUnreadable: "That could not be read. Choose a file.",
  fileTooLarge: "That file is larger than {max}.",
  oneFile: "Choose one file for this field.",
  notNumber: "Enter a number, such as {example}.",
  ambiguousNumber: "This can be read in two ways. Enter {fraction} or {whole}.",
  notInteger: "Enter a whole number.",
  tooManyDecimals: "Use at most {max} decimal places.",
  atLeast: "Enter {limit} or more.",
  atMost: "Enter {limit} or less.",
  moreThan: "Enter more than {limit}.",
  lessThan: "Enter less than {limit}.",
  incompleteDate: "Complete the date, or clear it.",
  skippedTime: "This time does not exist in {zone}, because the clocks change.",
  notJson: "This is not valid JSON.",

  // The headline of a refusal, named after its error code
  INVALID_INPUT: "Check what you entered",
  UNAUTHENTICATED: "Not signed in",
  ENTITLEMENT: "Over the limit",
  FORBIDDEN: "Not allowed",
  NOT_FOUND: "Not found",
  ILLEGAL_TRANSITION: "That can’t be done now",
  CONFLICT: "Something changed meanwhile",
  RATE_LIMITED: "Too many requests",
  UNAVAILABLE: "Unavailable",
  INTERNAL: "Something went wrong",

  // The details of a refusal
  /** The headline above `declined` and `cancelled`. */
  nothingDone: "Nothing was done",
  declined: "It was not confirmed.",
  cancelled: "The question was closed with no answer.",
  /** The record changed after the person last saw it. */
  staleRecord: "Nothing was done. Check the changes, then try again.",
  /** A record with no version could not be read before an edit was saved. */
  notChecked: "Nothing was saved, because the record could not be checked for changes. Try again.",
  notPermitted: "You may not do this.",
  notWithTheseValues: "This is not allowed with these values.",
  notInThisState: "This can’t be done in the record’s current state.",
  scopeMissing: "Your sign-in does not allow this.",
  signInAgain: "Sign in again.",
  needsApproval: "This needs your approval, and it could not be asked for here.",
  keyReused: "An earlier attempt had other values. Check what was saved before you try again.",
  tooLarge: "This is too large to send.",
  tryShortly: "Try again shortly.",
  interrupted: "It was interrupted. Check the result before you try again.",
  noResponse: "There was no response.",
  serverRefused: "The server refused the request.",
  chatAppBlocked: "The chat app blocked this action.",
  /** A write failed, and nobody knows whether it was saved. */
  outcomeUnknown: "It may have gone through, so check before you try again.",
  /** A write was saved, but its result could not be shown. */
  outcomeApplied: "Your change was saved.",
  errorId: "Error ID: {id}",

  // The page of an approval link
  signedInAs: "Signed in as {caller}",
  approve: "Approve",
  reject: "Reject",
  /** Replaces `approve` until the kit has checked the arguments and asked its question. */
  review: "Review",
  reviewFirst: "Review this before you approve it.",
  attachFiles: "A link can’t hold files. Attach them here: {fields}",
  /** Stands for an argument that is sent with no value, which may erase one. */
  setToEmpty: "Will be set to empty",
  approved: "Approved",
  backToChat: "You can go back to the chat.",
  linkUsed: "This link was already used",
  linkDamaged: "This link is not complete. Copy all of it, or ask for a new one.",
  linkNotAllowed: "You have no access to what this link asks for",
  linkOtherTenant: "This link is for another organization. Sign in there, and open it again.",
  linkInFrame: "Open this link in a tab of its own",

  // A refresh in the background has failed
  outOfDate: "This may be out of date",
  recordGone: "This record is gone",
  recordGoneDetail: "It was removed, or you no longer have access.",
};

/** The name of one of the card's own texts. */
export type MessageName = keyof typeof ENGLISH;

/** Translations of the card's texts by locale, such as `de` or `pt-BR`. An omitted text stays in English. */
export type CardMessages = Record<string, Partial<typeof ENGLISH>>;

const PLACEHOLDER = /\{\w+\}/g;

/** Converts messages to JSON, with locales in lower case. Throws on a bad locale, name or placeholder. */
export function messagesJson(messages: CardMessages): string {
  const invalid = (reason: string): TypeError => new TypeError(`Cannot use the card's messages: ${reason}`);
  if (!isObject(messages)) throw invalid('expected texts by locale, such as { de: { cancel: "Abbrechen" } }');
  const locales = Object.entries(messages).map(([locale, texts]) => {
    if (!/^[a-z]{2,3}([-_][a-z\d]{2,8})*$/i.test(locale) || !isObject(texts)) {
      throw invalid(`"${locale}" must be a locale such as de or pt-BR, with an object of texts`);
    }
    for (const [name, text] of Object.entries(texts)) {
      if (!Object.hasOwn(ENGLISH, name)) {
        throw invalid(`"${name}" is not one of ${Object.keys(ENGLISH).join(", ")}`);
      }
      if (typeof text !== "string") throw invalid(`${locale}.${name} must be a string`);
      const english = ENGLISH[name as MessageName];
      const stray = text.match(PLACEHOLDER)?.find((placeholder) => !english.includes(placeholder));
      if (stray) throw invalid(`${locale}.${name} has ${stray}, which is not a placeholder in "${english}"`);
    }
    return [locale.toLowerCase().replaceAll("_", "-"), texts];
  });
  return JSON.stringify(Object.fromEntries(locales));
}
