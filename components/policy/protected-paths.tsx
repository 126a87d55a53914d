"use client";

import { type ReactNode, useEffect, useRef, useState } from "react";
import { Input, Textarea } from "@/components/ui/field";
import { VisibleText } from "@/components/ui/visible-text";
import { tryPath } from "@/lib/domain/policies/try-path";

/** The patterns, and a field that tries a path on them as they are typed. */
export function ProtectedPaths({ patterns, workspace }: { patterns: string[]; workspace: string }): ReactNode {
  const [text, setText] = useState(patterns.join("\n"));
  const [path, setPath] = useState("");
  const field = useRef<HTMLTextAreaElement>(null);
  // Someone may have typed before the page's script arrived.
  useEffect(() => setText(field.current?.value ?? ""), []);

  return (
    <>
      <Textarea
        ref={field}
        label="Protected paths"
        hideLabel
        mono
        name="protectedPaths"
        className="**:disabled:placeholder:text-transparent"
        rows={Math.min(Math.max(patterns.length + 1, 3), 12)}
        spellCheck={false}
        placeholder={"migrations/**\n*.pem"}
        defaultValue={patterns.join("\n")}
        onChange={(event) => setText(event.target.value)}
      />
      <Input
        label="Try a path"
        className="has-disabled:hidden"
        mono
        placeholder="certs/server.pem"
        spellCheck={false}
        autoComplete="off"
        maxLength={1000}
        onChange={(event) => setPath(event.target.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        hint={
          <output className="wrap-anywhere">
            <VisibleText>{tryPath(text, path, workspace)}</VisibleText>
          </output>
        }
      />
    </>
  );
}
