# python named_worker.py build-7 /srv/project
import asyncio
import sys

from caper import AsyncCaperClient

worker, cwd = sys.argv[1:]
command = asyncio.run(AsyncCaperClient().run("make build", worker=worker, cwd=cwd))
print(command.stdout or command.reason)
