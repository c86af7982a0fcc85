"""A server on the Python SDK that uses most of the protocol."""

from datetime import date
from typing import Literal, Optional

from mcp.server.fastmcp import Context, FastMCP
from mcp.types import SamplingMessage, TextContent
from pydantic import BaseModel, Field

server = FastMCP("orders", instructions="Looks up and places orders.", log_level="ERROR")


class Item(BaseModel):
    sku: str = Field(pattern=r"^\w+-\d+$")
    count: int = Field(default=1, ge=1)


class Order(BaseModel):
    items: list[Item]
    due: Optional[date]
    speed: str


class Consent(BaseModel):
    agreed: bool


@server.tool()
def place(items: list[Item], due: Optional[date] = None, speed: Literal["slow", "fast"] = "slow") -> Order:
    """Places an order."""
    return Order(items=items, due=due, speed=speed)


@server.tool()
def double(number: int) -> int:
    """Doubles an integer of any length."""
    return 2 * number


@server.tool()
def fail() -> str:
    """Always fails."""
    raise ValueError("out of stock: déjà vu")


@server.tool()
async def converse(context: Context) -> str:
    """Reports progress, logs, and asks the client three things."""
    await context.report_progress(1, 2)
    await context.info("half-way")
    roots = await context.session.list_roots()
    question = SamplingMessage(role="user", content=TextContent(type="text", text="Which one?"))
    sample = await context.session.create_message([question], max_tokens=5)
    consent = await context.elicit("May I?", Consent)
    return f"{roots.roots[0].uri} {sample.content.text} {consent.data.agreed}"


@server.prompt()
def apologise(customer: str) -> str:
    """Drafts an apology."""
    return f"Apologise to {customer}."


@server.resource("orders://{number}")
def order(number: str) -> str:
    """One order."""
    return f"Order {number}"


server.run()
