const MESSAGES = {
  link_expired: "This sign-in link was used already or has expired. Get a new one on the server's machine.",
  disabled: "This account is disabled. Ask an admin.",
  not_invited: "This address has no invitation, and no group that lets it in. Ask an admin to invite you.",
  invitation_gone: "This invitation was used, revoked or has expired. Ask an admin for a new one.",
  unverified:
    "Your provider has not verified your address. Start from your invitation's link, or sign in another way and connect the provider on your account page. With Entra ID, an admin can add the claim xms_edov instead.",
  not_in_group: "You are in none of the groups that may use Caper. Ask an admin.",
  no_groups:
    "Your provider named none of your groups. Ask an admin to add you to one, or to check the provider's groups claim.",
  too_many_groups:
    "You are in more groups than your provider will list. Ask an admin to have it send only the groups assigned to Caper.",
  use_provider: "Your role comes from your groups at the sign-in provider, so sign in there and not with a password.",
  provider_silent: "The sign-in provider did not say who you are. Try again, and tell an admin if it goes on.",
  connected_elsewhere: "That sign-in belongs to another account on this team.",
  address_taken:
    "The account with your address is connected to another identity at the provider. If it is your account, sign in another way and connect again on your account page. If not, ask an admin to invite you under another address.",
  signed_out: "You were signed out before the provider was connected. Sign in, then try again.",
} as const;

export type SignInError = keyof typeof MESSAGES;

export function isSignInError(code: unknown): code is SignInError {
  return typeof code === "string" && Object.hasOwn(MESSAGES, code);
}

/** For the `error` in a page's address. */
export function signInErrorMessage(code: unknown): string {
  return isSignInError(code) ? MESSAGES[code] : "Signing in did not work. Try again, and tell an admin if it goes on.";
}
