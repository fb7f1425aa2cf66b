"""The inspect page in a real browser. Every test also fails on a request, a script error or a breach of the policy."""

import shutil

import pytest
from helpers import STATEMENT, request_for, value
from playwright.sync_api import expect, sync_playwright
from traced import VERSION_1, command, submit, watched

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome is on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    output, page = tmp_path / "page.html", browser.new_page(viewport={"width": 1280, "height": 800})
    requests, complaints = set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))

    def visit(trace=VERSION_1, number=1):
        assert command("inspect", trace, "--output", output).exit_code == 0
        page.goto(f"{output.as_uri()}#{number}")
        return page

    yield visit
    page.close()
    assert (requests, complaints) == ({output.as_uri()}, [])


def lit(page):
    """The lit events, the lit states, and the event and state of the current step."""
    selectors = (
        "text.lit[font-weight=bold]",
        "[data-state].lit text",
        "text.now[font-weight=bold], [data-state].now text",
    )
    return [" ".join(sorted(page.locator(".picture").locator(each).all_text_contents())) for each in selectors]


def test_a_corrected_handoff_is_stepped_through_by_keyboard_and_mouse(visit):
    prepared = ["prepare", "prepared", "prepare prepared"]
    rejected = ["prepare reject", "prepared", "prepared reject"]
    accepted = ["accept prepare reject", "accepted prepared", "accept accepted"]
    page = visit()
    page.get_by_role("option", name="搞错了").click()
    assert lit(page) == accepted

    for key, path in [("Left", rejected), ("Left", prepared), ("Left", prepared), ("Right", rejected)]:
        page.keyboard.press(f"Arrow{key}")
        assert lit(page) == path
    expect(page.locator(".caption")).to_contain_text("SOURCE_INVALID /goals/0/constraints/0/quote")
    expect(page.locator(".candidate.current .refused .source-text")).to_have_text('"quote": "周末不要发送"')
    expect(page.locator(".candidate.current .refused .violation")).to_be_visible()

    page.get_by_role("button", name="Next step").click()
    assert lit(page) == accepted
    page.get_by_role("button", name="prepare", exact=True).click()
    assert lit(page) == prepared
    page.locator(".picture text", has_text="reject").click()
    assert lit(page) == rejected


def test_lit_arrows_look_different_from_the_others(visit):
    page = visit(number=2)

    def stroke(step):
        arrow = page.locator(f'.edge[data-steps~="{step}"] path').first
        return arrow.evaluate("path => getComputedStyle(path).stroke")

    assert stroke("prepared:cancel") == stroke("prepared:exhaust") != stroke("prepared:accept")


def test_a_quote_and_what_rests_on_it_light_each_other(visit):
    page = visit(number=2)
    page.locator("mark", has_text="短信不用发了").hover()
    expect(page.locator(".node.tied")).to_contain_text("发短信通知客户withdrawn")
    expect(page.locator("#wires path")).to_have_count(1)
    page.locator(".tree .node", has_text="发邮件通知客户").focus()
    assert "".join(page.locator("mark.tied").all_text_contents()) == "改发邮件，别在周末发"


def test_the_list_filters_searches_and_shows_sessions(visit):
    page = visit()
    rows = page.locator(".row.recognition .message")
    page.get_by_role("button", name="Failures").click()
    expect(rows).to_have_text(["The first one", "And the other", "It is raining"])
    assert lit(page) == ["exhaust prepare reject start", "failed generating prepared", "exhaust failed"]
    page.keyboard.press("/")
    page.keyboard.type("raining")
    expect(rows).to_have_text(["It is raining"])
    page.keyboard.press("Enter")
    page.keyboard.press("k")
    assert lit(page) == ["connect leave request", "closed open", "closed leave"]
    page.keyboard.press("j")
    page.get_by_role("link", name="continues #8").click()
    expect(page.locator(".passage")).to_have_text("Good morning")


def test_users_text_stays_text(visit, tmp_path):
    text = "</script><script>console.log(1)</script><!--<script><img src=x onerror=console.log(2)> $script 😀"
    with watched(
        path := tmp_path / "$style&amp;.jsonl", text, schema={"type": "object", "properties": {text: {}}}
    ) as intent:
        candidate = request_for(text, values=[value(text, text)], constraints=[{"kind": "prohibition", "quote": text}])
        submit(intent, text, text, {text: text}, candidate, fields="all", context={text: text})
    page = visit(path)
    assert page.locator(".passage").text_content() == text
    assert page.locator("[data-kind=goal] .text").text_content() == text
    assert page.locator(".candidate .source-text").first.text_content() == text
    assert page.locator("h1").text_content() == path.name
    assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)


def test_the_policy_lets_no_request_out(visit, browser):
    with browser.new_page() as page:
        page.goto(visit().url)
        assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"


def test_a_long_trace_draws_only_the_rows_in_view(visit, tmp_path):
    with watched(path := tmp_path / "long.jsonl") as intent:
        for number in range(1, 301):
            submit(intent, f"message {number}", STATEMENT)
    page = visit(path, 300)
    expect(page.get_by_role("option", selected=True)).to_be_in_viewport()
    expect(page.locator(".passage")).to_have_text("message 300")
    assert page.get_by_role("option").count() < 40


def test_an_empty_trace_says_so(visit, tmp_path):
    (path := tmp_path / "empty.jsonl").touch()
    expect(visit(path).locator("main")).to_have_text("This trace has no recognitions yet.")


def test_dark_and_narrow(visit):
    page = visit(number=2)
    background = "getComputedStyle(document.documentElement).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.get_by_role("button", name="Switch between light and dark").click()
    assert page.evaluate(background) == light
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
