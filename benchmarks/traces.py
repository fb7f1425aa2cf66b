"""Measures how traces scale: 10,000 recognitions against 1,000, in one run.

    python benchmarks/traces.py

Times are CPU times: of Python, and of the page's main thread in headless Chromium if that is on PATH. The exit status
is 1 if a recognition takes over 1.5 times as long to replay in the long trace as in the short one.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from intent_runtime import Conversation, Intent, IntentError
from intent_runtime.adapters.trace import Trace
from intent_runtime.adapters.trace.reading import read_trace
from intent_runtime.adapters.trace.replaying import replay_all
from intent_runtime.transports.page.assembly import build_page

SHORT, LONG, TURNS, MOST_RATIO = 1_000, 10_000, 5, 1.5
SCHEMA = {"type": "object", "properties": {"orderId": {"type": "string"}}}
ROUNDS = 20
ACTIONS = {
    "choose a row": "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'j', bubbles: true}))",
    "filter": "document.querySelector(`#filters [name=${round % 2 ? 'All' : 'Rejections'}]`).click()",
    "search": "search.value = `00${round}`; search.dispatchEvent(new Event('input'))",
}
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def converse(count: int, path: Path | None = None) -> None:
    """Conversations of five turns. Every tenth turn has a rejected candidate first."""
    intent = Intent(language="zh-CN", schema=SCHEMA)
    if path:
        Trace(path).watch(intent)
    for first in range(0, count, TURNS):
        chat = Conversation(intent, fields="all")
        goal = {"quote": "查询订单", "goal": "查询订单", "constraints": [{"kind": "prohibition", "quote": "不取消"}]}
        for number in range(first, first + TURNS):
            order = f"{number:06}"
            handoff = chat.prepare(f"查询订单{order}，不取消" if number == first else f"改成{order}")
            if number % 10 == 0:
                with suppress(IntentError):
                    handoff.accept({"kind": "request", "goals": [{**goal, "quote": "删除订单"}]})
            values = [{"field": "orderId", "value": order, "quote": order}]
            result = handoff.accept({"kind": "mixed", "goals": [{**goal, "values": values}]})
            goal = {"id": result.turn.intent_ids[0]}


def replay(path: Path) -> None:
    if any(each.differences for each in replay_all(read_trace(path).recognitions)):
        sys.exit("The replay found a difference.")


def inspect(path: Path) -> None:
    path.with_suffix(".html").write_text(build_page(read_trace(path), path.name), encoding="utf-8")


def cpu_ms(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return (time.process_time() - start) * 1000


def in_python(count: int, path: Path) -> dict[str, float]:
    return {
        "recognise with no trace, ms each": cpu_ms(partial(converse, count)) / count,
        "recognise with a trace, ms each": cpu_ms(partial(converse, count, path)) / count,
        "replay, ms each": cpu_ms(partial(replay, path)) / count,
        "inspect, ms each": cpu_ms(partial(inspect, path)) / count,
        "trace, MB": path.stat().st_size / 1e6,
        "page, MB": path.with_suffix(".html").stat().st_size / 1e6,
    }


def in_browser(browser: str, path: Path) -> dict[str, float]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_ms() -> float:
            page.evaluate(PAINTED)
            metrics = tools.send("Performance.getMetrics")["metrics"]
            return 1000 * next(each["value"] for each in metrics if each["name"] == "ThreadTime")

        page.goto(path.with_suffix(".html").as_uri(), timeout=0)
        figures = {"open the page, ms": busy_ms(), "elements in the page": page.locator("*").count()}
        for name, action in ACTIONS.items():
            start = busy_ms()
            for each in range(ROUNDS):
                page.evaluate(f"round => {{ {action}; return {PAINTED} }}", each)
            figures[f"{name}, ms"] = (busy_ms() - start) / ROUNDS
        return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        in_python(100, Path(folder, "warm-up.jsonl"))
        paths = {count: Path(folder, f"{count}.jsonl") for count in (SHORT, LONG)}
        figures = {count: in_python(count, path) for count, path in paths.items()}
        if browser := shutil.which("chromium"):
            for count, path in paths.items():
                figures[count] |= in_browser(browser, path)
        else:
            print("Chromium is not on PATH, so the page is not timed.")
    print(f"{'recognitions':36}{SHORT:10,}{LONG:10,}{'ratio':>8}")
    ratios = {name: figures[LONG][name] / short for name, short in figures[SHORT].items()}
    for name, ratio in ratios.items():
        print(f"{name:36}{figures[SHORT][name]:10.2f}{figures[LONG][name]:10.2f}{ratio:8.2f}")
    sys.exit(ratios["replay, ms each"] > MOST_RATIO)


if __name__ == "__main__":
    main()
