import { service } from "./services";

/** Sets DOCKER_HOST to the test run's Docker engine, which has the sandbox image, and returns it. */
export async function testEngine(): Promise<string> {
  process.env.DOCKER_HOST = await service("engine");
  return process.env.DOCKER_HOST;
}
