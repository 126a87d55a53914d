"use client";

import clsx from "clsx";
import { LoaderCircle } from "lucide-react";
import { unstable_rethrow } from "next/navigation";
import { type ComponentProps, createContext, type ReactNode, use, useState, useTransition } from "react";
import type { ActionResult } from "@/lib/domain/common/action-result";
import { Button } from "./button";
import { Notice } from "./notice";
import { useHydrated } from "./use-hydrated";
import { VisibleText } from "./visible-text";

export type { ActionResult };
export type FormAction<Value = undefined> = (form: FormData) => Promise<ActionResult<Value>>;

const Pending = createContext(false);

/** Turns a lost connection into a result that a form can show. */
export async function settle<Value>(call: Promise<ActionResult<Value>>): Promise<ActionResult<Value>> {
  try {
    return await call;
  } catch (error) {
    unstable_rethrow(error);
    return { ok: false, message: "Caper did not answer. Check that it is running, then try again." };
  }
}

interface ActionFormProps<Value> {
  action: FormAction<Value>;
  onDone?: (value: Value) => void;
  /** Shown after a success, which also clears the fields. */
  success?: string;
  className?: string;
  children: ReactNode;
}

/** A form for a server action. It shows a refusal, and keeps what was typed. */
export function ActionForm<Value>({ action, onDone, success, className, children }: ActionFormProps<Value>): ReactNode {
  const [result, setResult] = useState<ActionResult<Value>>();
  const [pending, startTransition] = useTransition();

  function submit(form: HTMLFormElement, submitter: HTMLElement | null): void {
    const data = new FormData(form, submitter);
    setResult(undefined);
    startTransition(async () => {
      const outcome = await settle(action(data));
      setResult(outcome);
      if (!outcome.ok) return;
      if (success) form.reset();
      onDone?.(outcome.value);
    });
  }

  return (
    <form
      method="post"
      className={clsx("flex flex-col gap-4", className)}
      onSubmit={(event) => {
        event.preventDefault();
        if (!pending) submit(event.currentTarget, event.nativeEvent.submitter);
      }}
    >
      <Pending value={pending}>{children}</Pending>
      {result?.ok === false && (
        <Notice tone="danger" role="alert">
          <VisibleText>{result.message}</VisibleText>
        </Notice>
      )}
      {result?.ok && success && (
        <Notice tone="ok" role="status">
          {success}
        </Notice>
      )}
    </form>
  );
}

export function SubmitButton({ children, disabled, ...props }: ComponentProps<typeof Button>): ReactNode {
  const pending = use(Pending);
  const hydrated = useHydrated();
  return (
    <Button type="submit" variant="primary" disabled={disabled || !hydrated} aria-busy={pending} {...props}>
      {pending && <LoaderCircle className="motion-safe:animate-spin" />}
      {children}
    </Button>
  );
}
