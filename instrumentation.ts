export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME === "nodejs") {
    const { startServer } = await import("@/lib/server/start");
    const { LANE_ROUTES } = await import("@/app/api/lane-routes");
    startServer(LANE_ROUTES);
  }
}
