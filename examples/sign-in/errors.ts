const MESSAGES = new Map([
  ["INVALID_EMAIL_OR_PASSWORD", "The email or the password is wrong."],
  ["429", "There were too many attempts, so wait a minute."],
  ["access_denied", "The sign-in was cancelled or refused at your provider."],
  ["account_not_linked", "An account that signs in another way already has this email address."],
  ["email_not_found", "Your provider did not share your email address."],
  ["state_mismatch", "This sign-in has expired, or began in another browser."],
  ["invalid_client", "This server does not know your app. Remove the server from the app, and add it again."],
]);

/** Explains an error's code. Anyone can write a link that has one, so no text from the link is shown. */
export function explain(code: string | null): string {
  return MESSAGES.get(code ?? "") ?? "Signing in did not work.";
}
