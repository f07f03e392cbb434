"""Hashline's tools in pydantic-ai.

OPENAI_API_KEY=... python examples/with_pydantic_ai.py MODEL "Rename load to fetch"
"""

import sys

from pydantic_ai import Agent, Tool

from hashline_tools import Session

model, task = sys.argv[1:]
session = Session(".")


def adapted(name, description, input_schema):
    return Tool.from_schema(lambda **arguments: session.call(name, arguments).text, name, description, input_schema)


tools = [adapted(**tool) for tool in session.tools()]
agent = Agent(f"openai-chat:{model}", instructions=session.instructions, tools=tools)
print(agent.run_sync(task).output)
