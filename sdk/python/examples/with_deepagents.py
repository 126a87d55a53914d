# AGENT_MODEL=… python with_deepagents.py 'Build the project'
import os
import sys

from deepagents import create_deep_agent
from langchain_openai import ChatOpenAI

from caper.deepagents import CaperSandbox

task = sys.argv[1]
agent = create_deep_agent(ChatOpenAI(model=os.environ["AGENT_MODEL"]), backend=CaperSandbox(task=task))
print(agent.invoke({"messages": [{"role": "user", "content": task}]})["messages"][-1].text)
