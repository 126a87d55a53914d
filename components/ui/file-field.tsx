import type { ComponentProps, ReactNode } from "react";
import { Input } from "./field";

const BUTTON =
  "[&_input]:cursor-pointer [&_input]:pl-0 [&_input]:text-muted [&_input]:file:mr-2.5 [&_input]:file:h-full " +
  "[&_input]:file:border-line-strong [&_input]:file:border-r [&_input]:file:bg-subtle [&_input]:file:px-2.5 " +
  "[&_input]:file:font-medium [&_input]:file:text-ink";

export function FileField(props: Omit<ComponentProps<typeof Input>, "type" | "className">): ReactNode {
  return <Input type="file" className={BUTTON} {...props} />;
}
