"""The agents that use the MCP server: what each is like, what it forbids, and how it is set up."""
