"""Hashline's tools in langchain.

OPENAI_API_KEY=... python examples/with_langchain.py MODEL "Rename load to fetch"
"""

import sys

from langchain.agents import create_agent
from langchain_core.tools import StructuredTool

from hashline_tools import Session

model, task = sys.argv[1:]
session = Session(".")


def adapted(name, description, input_schema):
    def invoke(**arguments):
        return session.call(name, arguments).text

    return StructuredTool(name=name, description=description, args_schema=input_schema, func=invoke)


tools = [adapted(**tool) for tool in session.tools()]
agent = create_agent(f"openai:{model}", tools, system_prompt=session.instructions)
print(agent.invoke({"messages": [("user", task)]})["messages"][-1].text)
