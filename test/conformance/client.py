"""Tours a server with the Python SDK, and prints what it saw as JSON: client.py PREFIX (URL | COMMAND ARGUMENT...)"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, McpError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

prefix, target, *arguments = sys.argv[1:]
seen = {"notifications": []}


async def on_sampling(_context, _request):
    return types.CreateMessageResult(role="assistant", content=types.TextContent(type="text", text="blue"), model="m")


async def on_elicitation(_context, _request):
    return types.ElicitResult(action="accept", content={"agreed": True})


async def on_roots(_context):
    return types.ListRootsResult(roots=[types.Root(uri="file:///orders")])


async def on_log(message):
    seen["notifications"].append(message.data)


async def on_progress(progress, total, _message):
    seen["notifications"].append(f"{progress}/{total}")


async def note(step, request):
    try:
        # As text, because the reader would round a long integer.
        seen[step] = json.dumps((await request).model_dump(mode="json", exclude_none=True), sort_keys=True)
    except McpError as error:
        seen[step] = f"error {error.error.code}"


async def tour(session):
    seen["instructions"] = (await session.initialize()).instructions
    tools = (await session.list_tools()).tools
    seen["tools"] = {tool.name.removeprefix(prefix): tool.model_dump(mode="json", exclude={"name"}) for tool in tools}
    call = lambda name, values={}: session.call_tool(prefix + name, values, progress_callback=on_progress)
    await note("nested arguments", call("place", {"items": [{"sku": "té-1"}], "due": "2027-01-31"}))
    await note("a long integer", call("double", {"number": 10**25 + 1}))
    await note("a failing tool", call("fail"))
    await note("a prompt", session.get_prompt(prefix + "apologise", {"customer": "the buyer"}))
    await note("bad arguments", call("place", {"items": [{"sku": "none"}]}))
    if not prefix:
        await note("requests to the client", call("converse"))
        await note("templates", session.list_resource_templates())
        await note("a resource", session.read_resource("orders://7"))


async def main():
    command = StdioServerParameters(command=target, args=arguments, env=dict(os.environ))
    async with streamable_http_client(target) if target.startswith("http") else stdio_client(command) as streams:
        callbacks = dict(sampling_callback=on_sampling, elicitation_callback=on_elicitation)
        async with ClientSession(*streams[:2], **callbacks, list_roots_callback=on_roots, logging_callback=on_log) as session:
            await tour(session)
    print(json.dumps(seen))


asyncio.run(main())
