import type { ReactNode } from "react";
import { ActionForm, SubmitButton } from "@/components/ui/action-form";
import { settings } from "@/lib/server/settings";
import { signInWithProvider } from "./actions";

/** The OIDC button, when a provider is configured. */
export function ProviderForm({ next, invitation = "" }: { next: string; invitation?: string }): ReactNode {
  const { oidc } = settings();
  if (!oidc) return null;
  return (
    <>
      <ActionForm action={signInWithProvider}>
        <input type="hidden" name="next" value={next} />
        <input type="hidden" name="invitation" value={invitation} />
        <SubmitButton variant="secondary" size="lg">
          Continue with {oidc.name}
        </SubmitButton>
      </ActionForm>
      <p className="flex items-center gap-3 text-muted text-xs before:flex-1 before:border-t after:flex-1 after:border-t">
        or
      </p>
    </>
  );
}
