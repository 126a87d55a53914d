# python client.py 'make build'
import sys

from caper import CaperClient

command = CaperClient().run(sys.argv[1], task="Build the project")
print(command.stdout if command.state == "committed" else f"{command.state}: {command.reason}")
