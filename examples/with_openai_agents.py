"""Hashline's tools in openai-agents, with its default strict schemas.

OPENAI_API_KEY=... python examples/with_openai_agents.py MODEL "Rename load to fetch"
"""

import asyncio
import sys

from agents import Agent, FunctionTool, Runner

from hashline_tools import Session

model, task = sys.argv[1:]
session = Session(".")


def adapted(name, description, input_schema):
    async def invoke(context, arguments):
        return (await asyncio.to_thread(session.call, name, arguments)).text

    return FunctionTool(name, description, input_schema, invoke)


tools = [adapted(**tool) for tool in session.tools()]
agent = Agent("coder", instructions=session.instructions, tools=tools, model=model)
print(Runner.run_sync(agent, task).final_output)
