"""Drives `skc mcp` with the official SDK's client. Usage: mcp_client.py SKC"""

import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def converse(name, *options):
    server = StdioServerParameters(command=sys.argv[1], args=["mcp", "--author", name, *options], env=dict(os.environ))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        tools = {tool.name for tool in (await session.list_tools()).tools}
        if options:
            assert tools == {"search", "read", "list"}
            return
        assert tools == {"search", "read", "list", "remember", "feedback"}

        async def call(tool, fails=False, **arguments):
            result = await session.call_tool(tool, arguments)
            assert bool(result.is_error) == fails, (tool, arguments, result)
            return result.content[0].text

        path = (await call("remember", text=f"Lesson: {name} must rest. password: hunter2Xq9")).split(" as ")[1]
        assert f"{name} must rest" in await call("search", query=f"{name} rest")
        assert f"{name} must rest" in await call("read", path="MEMORY.md")
        assert "[masked-password]" in await call("read", path=path)
        assert "wiki/" in await call("list")
        assert "1 item" in await call("feedback", id=path)
        for outside in ["../ledger.db", "/etc/hostname", "inbox/../../x", "scratch/a.md", "inbox/link.md"]:
            assert "hint" in await call("read", fails=True, path=outside)
        await call("remember", fails=True, text="x" * (2 << 20))
        await call("search", fails=True)


async def main():
    await asyncio.gather(converse("otter"), converse("walrus"), converse("heron"), converse("guest", "--read-only"))


asyncio.run(main())
