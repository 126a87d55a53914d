# python with_claude.py 'Build the project'
import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, query

from caper.claude_agent_sdk import with_caper


async def main(task: str) -> None:
    options = with_caper(ClaudeAgentOptions(allowed_tools=["Bash", "Read", "Write", "Edit"]))
    async for message in query(prompt=task, options=options):
        if isinstance(message, ResultMessage):
            print(message.result)


asyncio.run(main(sys.argv[1]))
