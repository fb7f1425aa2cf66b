"""The inspect page in a real browser. Every test also fails on a request, a script error or a breach of the policy."""

import re
import shutil

import pytest
from helpers import DISCOUNT, STATEMENT, goal, request_for, value
from playwright.sync_api import expect, sync_playwright
from traced import VERSION_1, command, submit, watched

from intent_runtime import Conversation

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome is on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, tmp_path):
    output, page = tmp_path / "page.html", browser.new_page()
    requests, complaints = set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))

    def visit(trace=VERSION_1, number=1, width=1600):
        assert command("inspect", trace, "--output", output).exit_code == 0
        page.set_viewport_size({"width": width, "height": 800})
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
    return [
        " ".join(sorted(page.locator(".picture svg:not(.narrow)").locator(each).all_text_contents()))
        for each in selectors
    ]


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
    expect(page.locator(".candidate.current .refused")).to_have_text('"quote": "周末不要发送"')
    expect(page.locator(".candidate.current .violation")).to_be_visible()

    page.get_by_role("button", name="Next step").click()
    assert lit(page) == accepted
    page.get_by_role("button", name="prepare", exact=True).click()
    assert lit(page) == prepared
    page.locator(".picture text:visible", has_text="reject").click()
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
    expect(page.locator(".node.tied")).to_contain_text(re.compile("发短信通知客户.*withdrawn"))
    expect(page.locator("#wires path")).to_have_count(1)
    page.locator(".tree .node", has_text="发邮件通知客户").click()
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
    assert (page.locator("script").count(), page.locator("img").count()) == (5, 0)
    page.get_by_role("option").first.click()
    expect(page.locator(".life b")).to_have_text(text)
    assert page.locator("img").count() == 0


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


def test_a_chosen_theme_stays(visit):
    page = visit(number=2)
    background = "getComputedStyle(document.documentElement).backgroundColor"
    light = page.evaluate(background)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(background) != light
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    assert page.evaluate(background) == light


def test_back_returns_to_the_recognition_that_was_linked(visit):
    page = visit(number=2)
    title = page.locator(".heading h2")
    page.get_by_role("option", name="Hello?").click()
    page.get_by_role("option", name="Conversation").first.click()
    page.get_by_role("searchbox").press_sequentially("raining")
    for expected in ("Conversation v-", "#7", "#2"):
        page.go_back()
        expect(title).to_contain_text(expected)
    page.go_forward()
    expect(title).to_have_text("#7")


@pytest.mark.parametrize("number", [999, 0, "two"])
def test_a_link_to_what_the_trace_lacks_says_so(visit, number):
    page = visit(number=number)
    expect(page.get_by_role("alert")).to_have_text(
        f"This trace has no #{number}. It holds 10 recognitions, numbered from 1."
    )
    expect(page.get_by_role("option", selected=True)).to_have_count(0)


def test_a_search_finds_values_codes_rules_and_full_width_digits(visit):
    page = visit()
    for words, numbers in [
        ("000123", ["#1", "#2", "#3"]),
        ("０００１２３", ["#1", "#2", "#3"]),
        ("source_invalid", ["#2"]),
        ("UNKNOWN_KEY", ["#5"]),
        ("FIELD_INVALIDATED", ["#2"]),
        ("MODEL_OUTPUT_INCOMPLETE", ["#6"]),
        ("别在周末发", ["#2", "#3"]),
        ("＃１", ["#1"]),
    ]:
        page.get_by_role("searchbox").fill(words)
        assert [row.split()[0] for row in page.locator(".row.recognition .quiet").all_text_contents()] == numbers, words


def test_an_invalidated_value_was_valid_before_the_turn(visit):
    page = visit(number=2)
    discount = page.locator(".tree .node", has_text="discount")
    expect(discount.locator(".valid")).to_have_text("15 valid before")
    expect(discount.locator("> .pill")).to_have_text("invalidated")
    page.keyboard.press("ArrowLeft")
    expect(discount).to_have_text("valuediscount15")


def test_two_goals_with_the_same_text_have_their_own_reports(visit, tmp_path):
    with watched(path := tmp_path / "twins.jsonl", schema=DISCOUNT) as intent:
        goals = [goal("refund", values=[value("orderId", order)]) for order in ("A1", "B2")]
        submit(intent, "refund A1 and B2", {"kind": "request", "goals": goals}, fields="all")
    assert len(set(visit(path).locator(".fields h3").all_text_contents())) == 2


LONG_NAME = "preferredInternationalDeliveryAddress_postal_code"
LONG_MESSAGE = "请安排发货。" + "这是一段很长的说明，里面没有别的要求。" * 150 + "邮编是200120"


@pytest.fixture
def large(tmp_path):
    """Two recognitions, each with ten levels of goals and a quote at the end of a long message."""
    goals = [
        {
            "id": f"new{n}",
            "parent": f"new{n - 1}" if n > 1 else None,
            "quote": "请安排发货",
            "goal": "Arrange international shipment",
        }
        for n in range(1, 11)
    ]
    goals[-1]["values"] = [value(LONG_NAME, "200120")]
    with watched(
        path := tmp_path / "large.jsonl", schema={"type": "object", "properties": {LONG_NAME: {"type": "string"}}}
    ) as intent:
        for _ in range(2):
            assert submit(intent, LONG_MESSAGE, {"kind": "request", "goals": goals}, fields="all")
    return path


each_width = pytest.mark.parametrize("width", [360, 420, 1280, 1400, 1600])
BROKEN_WORDS = """() => {
  const texts = document.createTreeWalker(document.querySelector(".answer"), NodeFilter.SHOW_TEXT), broken = [];
  while (texts.nextNode()) {
    for (const word of texts.currentNode.data.matchAll(/i-\\w+|[A-Za-z]+/g)) {
      const range = new Range();
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map((box) => box.top)).size > 1) broken.push(word[0]);
    }
  }
  return broken;
}"""


@each_width
def test_a_deep_tree_a_long_name_and_the_diagram_can_be_read(visit, large, width):
    page = visit(large, width=width)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(BROKEN_WORDS) == []
    assert min(page.locator(".tree .words").evaluate_all("all => all.map(each => each.offsetWidth)")) >= 150
    sizes = "all => all.map(text => text.getScreenCTM().a * parseFloat(getComputedStyle(text).fontSize))"
    assert min(page.locator(".picture text:visible").evaluate_all(sizes)) >= (12 if width >= 420 else 10)
    expect(page.locator(".picture .guard:visible", has_text="[candidate_valid]")).to_have_count(1)


IS_ON_TOP = """element => {
  const box = [...element.getClientRects()].at(-1);
  return element.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 8));
}"""


@pytest.mark.parametrize("width", [420, 1600])
@pytest.mark.parametrize("clicked", ["quote", "value"])
def test_both_ends_of_a_selected_tie_can_be_seen(visit, large, width, clicked):
    page = visit(large, width=width)
    ends = {"quote": page.locator("mark", has_text="200120"), "value": page.locator(".tree [data-kind=value]")}
    ends[clicked].click()
    assert [each.evaluate(IS_ON_TOP) for each in ends.values()] == [True, True]
    expect(page.locator("#wires path")).to_be_in_viewport(ratio=1)
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator("#wires path")).to_have_count(0)


def test_another_recognition_starts_at_its_top(visit, large):
    page = visit(large)
    page.locator(".tree [data-kind=value]").click()
    assert page.evaluate("scrollY") > 0
    page.keyboard.press("j")
    expect(page.get_by_role("heading", name="#2")).to_be_in_viewport()
    assert page.evaluate("[scrollY, document.querySelector('.passages').scrollTop]") == [0, 0]


def test_a_candidate_is_the_models_own_text(visit, tmp_path):
    text = '<think>Hm.</think>\n```json\n{ "kind" :"statement",\t"normalized":"\\u4f60\\/", "x": 1.50}\n```'
    with watched(path := tmp_path / "own.jsonl") as intent:
        submit(intent, "hi", text)
    page = visit(path)
    assert page.locator(".source-text").inner_text() == text
    height = page.locator(".source-text").bounding_box()["height"]
    page.get_by_role("button", name="A line for each key").click()
    assert page.locator(".source-text").bounding_box()["height"] > height
    assert page.locator(".source-text").inner_text() == text


def test_the_page_says_why_a_goal_is_not_ready_and_when_a_rule_went(visit, tmp_path):
    with watched(path := tmp_path / "chat.jsonl", schema=DISCOUNT) as intent:
        chat = Conversation(intent)
        chat.prepare("Wait a moment")
        rules = [{"kind": "prohibition", "quote": "never email me"}]
        goals = [
            goal("Price it", values=[value("discount", 50)]),
            goal("ship it", constraints=[{"kind": "precondition", "quote": "once paid"}]),
        ]
        result = chat.prepare("Price it at 50, ship it once paid, never email me").accept(
            {"kind": "request", "goals": goals, "constraints": rules}
        )
        lifting = {"op": "withdraw", "id": result.effective.constraints[0].id, "quote": "You may email me"}
        chat.prepare("You may email me").accept({"kind": "withdrawal", "decisions": [lifting]})
    page = visit(path, 2)
    expect(page.locator(".agenda .entry")).to_have_text(
        [
            re.compile("Price itaskingdraftdiscount.*50.*unread messageWait a moment"),
            re.compile("ship itwaiting(?=.*preconditiononce paid)(?=.*unread messageWait a moment)"),
        ]
    )
    expect(page.locator(".unread")).to_contain_text("Wait a moment")
    expect(page.locator(".clauses")).to_contain_text("prohibition: never email me")
    page.get_by_role("link", name="life of values and rules").click()
    rule = page.locator(".life", has_text="never email me")
    expect(rule.locator("li").last).to_have_text("#3withdrawnthe user: You may email me")
    assert lit(page)[1] == "received unread"
    rule.get_by_role("link", name="#3").click()
    expect(page.locator(".passage")).to_have_text("You may email me")


def test_a_conversation_says_what_its_trace_cannot_know(visit, tmp_path):
    with watched(path := tmp_path / "chat.jsonl") as intent:
        chat = Conversation(intent)
        chat.prepare("never push").accept(STATEMENT | {"constraints": [{"kind": "prohibition", "quote": "never push"}]})
        chat.dismiss(chat.effective.constraints[0].id)
    page = visit(path)
    page.get_by_role("link", name="life of values and rules").click()
    expect(page.locator(".limits")).to_contain_text("cannot know whether anything was completed or dismissed after #1")


def test_a_side_branch_says_where_it_left(visit, tmp_path):
    with watched(path := tmp_path / "fork.jsonl") as intent:
        rules = {"constraints": [{"kind": "prohibition", "quote": "never call"}]}
        state = submit(intent, "never call", STATEMENT | rules).effective
        lifting = {"op": "withdraw", "id": state.constraints[0].id, "quote": "You can call"}
        submit(intent, "You can call", {"kind": "withdrawal", "decisions": [lifting]}, baseline=state)
        submit(intent, "Thanks", STATEMENT, baseline=state)
    page = visit(path)
    page.get_by_role("link", name="life of values and rules").click()
    expect(page.locator(".life .forked")).to_contain_text("side branch after #1: the latest turn, #3, does not build")


def test_a_merged_rule_is_not_struck_through(visit, tmp_path):
    with watched(path := tmp_path / "merged.jsonl") as intent:
        goals = [goal(each, constraints=[{"kind": "prohibition", "quote": "don't shout"}]) for each in ("Call", "Mail")]
        first = submit(intent, "Call. Mail, and don't shout", {"kind": "request", "goals": goals})
        submit(intent, "ok", STATEMENT, baseline=first.effective, done=[each.id for each in first.walk()])
    merged = visit(path, 2).locator(".tree .node", has_text="merged")
    expect(merged.locator(".text")).to_have_css("text-decoration-line", "none")


IS_IN_ORDER = """element => {
  const text = [...element.childNodes].findLast((node) => node.data?.includes("abc")), at = text.data.indexOf("abc");
  const [a, c] = [at, at + 2].map((offset) => {
    const range = new Range();
    range.setStart(text, offset);
    range.setEnd(text, offset + 1);
    return range.getBoundingClientRect().left;
  });
  return a < c;
}"""


def test_a_direction_control_is_shown_and_not_obeyed(visit, tmp_path):
    message = "Note \u202eabc"
    with watched(path := tmp_path / "control.jsonl") as intent:
        submit(intent, message, STATEMENT)
    page = visit(path)
    for text in (page.locator(".passage"), page.locator(".row .message bdi")):
        assert text.text_content() == message
        expect(text.locator(".control")).to_have_attribute("data-code", "U+202E")
        assert text.evaluate(IS_IN_ORDER)
