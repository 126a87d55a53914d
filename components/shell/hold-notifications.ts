import { useRouter } from "next/navigation";
import { useEffect, useRef } from "react";
import { revealHidden } from "@/components/ui/hidden-characters";
import { useStoredChoice } from "@/components/ui/use-stored-choice";
import type { HeldRow, QueueState } from "@/lib/domain/review/live";

const MAX_AT_ONCE = 3;

export function useNotificationsSetting(): ["on" | "off", (choice: "on" | "off") => void] {
  return useStoredChoice("caper-notifications", ["on", "off"]);
}

export function notificationPermission(): NotificationPermission | "unsupported" {
  return "Notification" in window ? Notification.permission : "unsupported";
}

// One command can be held more than once: for each connection, and then for its report.
const tagOf = ({ id, reportHash }: HeldRow): string => `${id}:${reportHash}`;

function notify(row: HeldRow, open: () => void): void {
  const title = row.connection ? "A connection is waiting" : "A command is waiting for review";
  try {
    // Open tabs give the same tag, so the system shows it once.
    const notification = new Notification(title, { tag: tagOf(row), body: revealHidden(row.command) });
    notification.onclick = () => {
      window.focus();
      open();
    };
  } catch {
    // Some phones grant the permission, yet let only a service worker notify.
  }
}

export function useHoldNotifications({ held, newest }: QueueState): void {
  const [setting] = useNotificationsSetting();
  const router = useRouter();
  const latestSeen = useRef(newest?.heldAt ?? "");

  useEffect(() => {
    if (!newest || newest.heldAt <= latestSeen.current) return;
    const fresh = [newest, ...held.filter(({ id, heldAt }) => id !== newest.id && heldAt > latestSeen.current)];
    latestSeen.current = newest.heldAt;
    if (setting === "off" || notificationPermission() !== "granted") return;
    for (const row of fresh.filter(({ isRewind }) => !isRewind).slice(0, MAX_AT_ONCE))
      notify(row, () => router.push(`/commands/${row.id}`));
  }, [held, newest, setting, router]);
}
