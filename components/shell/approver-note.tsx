import Link from "next/link";
import type { ReactNode } from "react";
import type { CheckStatus } from "@/lib/domain/model-check";

export interface ShownModel {
  name: string;
  check: CheckStatus["state"];
}

const STANDING: Record<ShownModel["check"], string> = {
  running: "is being checked",
  waiting: "could not be checked",
  passed: "passed its check",
  failed: "failed its check",
};

export function ApproverNote({ model }: { model: ShownModel | null }): ReactNode {
  return (
    <p className="wrap-anywhere text-muted text-xs max-lg:order-2 max-lg:w-full max-lg:border-t max-lg:px-4 max-lg:py-1 lg:mx-2 lg:rounded-lg lg:border lg:px-2.5 lg:py-2">
      <span className="font-medium text-ink lg:block">{model ? "Rules and a model." : "Rules score alone."}</span>{" "}
      {model ? (
        <>
          {model.name}{" "}
          <Link href="/tuning/model" prefetch={false} className="link underline">
            {STANDING[model.check]}
          </Link>
          {model.check === "passed" ? "." : ", so it can only raise scores."}
        </>
      ) : (
        "No model is configured."
      )}
    </p>
  );
}
