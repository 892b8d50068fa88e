"""Times the MCP tools through a real client: `python -m benchmarks.agent FILE QUERY...`."""

import asyncio
import os
import statistics
import sys
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

REPEATS = 15


async def main(file: Path, queries: list[str]) -> None:
    """Print the time of each call: its first, its second, and the median of many."""
    arguments = ["-m", "cellsense", "mcp", str(file.parent)]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    calls = [("sql", {"query": query}) for query in queries]
    calls += [("describe", {}), ("search", {"text": "total"}), ("read_range", {})]
    async with Client(server) as client:
        for tool, given in calls:
            times = []
            for _ in range(REPEATS):
                start = time.perf_counter()
                result = await client.call_tool(tool, {"file": file.name, **given})
                times.append(1000 * (time.perf_counter() - start))
            print(
                f"{times[0]:8.0f} {times[1]:6.0f} {statistics.median(times):6.0f} ms "
                f"{len(result.content[0].text):6,} characters  {'failed: ' * result.is_error}"
                f"{tool} {' '.join(given.values())}"
            )


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
