# python with_openai_tools.py 'Build the project'
import sys

from agents import Agent, ApplyPatchTool, Runner, ShellTool

from caper.openai_agents import CaperShell

task = sys.argv[1]
shell = CaperShell(task=task)
agent = Agent(name="Developer", tools=[ShellTool(executor=shell), ApplyPatchTool(editor=shell.editor)])
print(Runner.run_sync(agent, task).final_output)
