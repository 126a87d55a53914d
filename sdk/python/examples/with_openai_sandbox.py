# python with_openai_sandbox.py 'Build the project'
import sys

from agents import RunConfig, Runner
from agents.sandbox import SandboxAgent, SandboxRunConfig

from caper.openai_agents import CaperSandboxClient

task = sys.argv[1]
config = RunConfig(sandbox=SandboxRunConfig(client=CaperSandboxClient(task=task)))
print(Runner.run_sync(SandboxAgent(name="Developer"), task, run_config=config).final_output)
