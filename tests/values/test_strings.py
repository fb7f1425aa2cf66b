"""A string is supported only whole: as words, as an identifier, or as a run that is dictated or grouped."""

import random
import string
import uuid

import pytest
from holding import held, misread, supports


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("(see ./build/tmp).", ["./build/tmp"], ["/build/tmp", "build/tmp", "tmp"]),
        ("open ~/.ssh/id_rsa", ["~/.ssh/id_rsa"], [".ssh/id_rsa", "/.ssh/id_rsa", "id"]),
        ("copy C:\\Users\\kim\\a.txt", ["C:\\Users\\kim\\a.txt"], ["C", "\\Users\\kim\\a.txt", "a.txt"]),
        ("mail <a@b.com>, c@d.com.", ["a@b.com"], ["<a@b.com>", "c@d.com."]),
        ("in the U.S. near LAX.Find it", ["U.S.", "LAX"], []),
        ("add $HOME/bin to nginx:1.25.3", ["$HOME/bin"], ["HOME/bin", "nginx"]),
        ("mail 'sean.o'brien@example.ie'", ["sean.o'brien@example.ie"], ["brien@example.ie"]),
        ("删除报告_最终版.docx", ["报告_最终版.docx"], ["最终版.docx", "报告"]),
        ("edit .env now", [".env"], ["env"]),
        ("see https://a.example/x?id=5&b=2.", ["https://a.example/x?id=5&b=2"], ["https://a.example/x", "a.example"]),
        ("mail kim+news@example.co.uk!", ["kim+news@example.co.uk"], ["news@example.co.uk", "kim", "example.co.uk"]),
        ("mail anne-marie@example.com", ["anne-marie@example.com"], ["marie@example.com"]),
        ("ping @kim, add @types/node", ["@kim", "kim", "@types/node"], ["types/node"]),
        ("git push --force-with-lease", ["--force-with-lease"], ["--force", "force"]),
        ("C#, F# or C++17", ["C#", "F#"], ["C", "F"]),
        ("blood A- or B+", ["A-", "B+"], ["A", "B"]),
        ("delete logs/* and *.tar.gz", ["logs/*", "*.tar.gz"], ["logs", "logs/", ".tar.gz", "tar.gz"]),
        ("use __init__ on v2.0.1-rc1", ["__init__", "v2.0.1-rc1"], ["init", "2.0.1", "v2.0.1"]),
        ("db at localhost 10.0.0.1:5432", ["10.0.0.1:5432"], ["10.0.0", "0.1"]),
        ("to **Paris**, _Lyon_ or...Nice", ["Paris", "Lyon", "Nice"], []),
        ("seat 12B, gate A12", ["12B", "A12"], ["12", "B", "A 12"]),
        ("COVID-19 and Wi-Fi", ["COVID-19", "Wi"], ["COVID", "19"]),
        ("Mr O'Brien's car", ["O'Brien"], ["Brien"]),
        ("pay 5 lakh", ["5 lakh"], ["5"]),
        ("set minus 18", ["minus 18"], ["18"]),
        ("删除/tmp/cache目录", ["/tmp/cache"], ["/tmp"]),
        ("打开/home/张三/报告.docx吧", ["/home/张三/报告.docx"], ["/home/", "/home/张三", "报告"]),
        ("打开报告.docx", ["报告.docx"], ["报告", "docx"]),
        ("rm src/[slug]/(old)/a.tsx", ["src/[slug]/(old)/a.tsx"], ["src/", "/a.tsx", "slug"]),
        ("rm scan(2).png, a?.txt or b.txt~", ["scan(2).png", "a?.txt", "b.txt~"], ["scan", ".png", ".txt", "b.txt", 2]),
        ("rm ${TMP}/x and %APPDATA%\\y", ["${TMP}/x", "%APPDATA%\\y"], ["/x", "\\y"]),
        ("read /lake/day=5/Q&A%20old.csv", ["/lake/day=5/Q&A%20old.csv"], ["/lake/day", "20old.csv"]),
        ("pin 3.0.1+local at HEAD~2", ["3.0.1+local", "HEAD~2"], ["3.0.1", "HEAD", 2]),
        ("block fe80::2a or 0A:1B:2C:10:20:30", ["fe80::2a", "0A:1B:2C:10:20:30"], ["fe80", "10:20:30"]),
        ("drop arn:aws:sqs:::jobs", ["arn:aws:sqs:::jobs"], ["arn:aws:sqs", "jobs"]),
        ("pay INV–2025–9, pages 3–5", ["INV–2025–9", 3, 5], ["INV", 9]),
        ("ja|〒530ー0001です", ["530-0001"], ["530", 530]),
        ("(at https://a.example/Go_(game)).", ["https://a.example/Go_(game)"], ["https://a.example/Go_(game"]),
        ("id=42 name:Kim start:10:30 --out=dist/a.txt", [42, "Kim", "10:30", "dist/a.txt"], []),
        ("open(data.csv), [docs](docs/a.md), src/a.py:42", ["data.csv", "docs/a.md", "src/a.py", 42], []),
        ("fetch(url).then(show)", ["fetch", "url"], []),
        ("2+3 at $50/night+tax, Paris(France)?Yes", [2, 3, 50, "Paris", "France"], []),
        ("订单A100已发货", ["A100"], ["100"]),
    ],
)
def test_an_identifier_is_one_token(text, right, wrong):
    assert not misread(text, right, wrong)


def test_no_proper_part_of_an_identifier_is_supported():
    rng = random.Random(1)

    def part():
        return "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(1, 4)))

    for _ in range(60):
        token = f"{part()}7" + "".join(rng.choice("._/@-") + part() for _ in range(rng.randint(0, 3)))
        text = rng.choice(["<{}>", "“{}”.", "查{}。", ": {}, ?"]).format(token)
        assert supports(text, token), text
        for start, end in (sorted(rng.sample(range(len(token) + 1), 2)) for _ in range(12)):
            piece = token[start:end]
            assert piece == token or not supports(text, piece, quote=rng.choice([text, piece])), (text, piece)


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("four one five, five five five, zero one three two", ["4155550132", "415-555-0132"], ["415", "5550132"]),
        ("it's double five seven oh", ["5570"], ["570", 5, 7]),
        ("code 4 8 2 1", ["4821", 4821], ["482", "4", 8]),
        ("it's a B 7 X 9", ["B7X9"], ["B7X", "7X9"]),
        ("spelled K-I-M", ["KIM"], ["KI"]),
        ("A B one two three", ["AB123"], ["123"]),
        ("de|null eins sieben zwo", ["0172"], ["172", 172]),
        ("电话幺三八零零一三八零零零", ["13800138000"], ["1380013800"]),
        (
            "mail me at kim dot lee at example dot com",
            ["kim.lee@example.com"],
            ["lee@example.com", "example.com", "kim"],
        ),
        ("kim underscore 99 at gmail.com", ["kim_99@gmail.com"], ["99@gmail.com"]),
        ("k i m at example dot com please", ["kim@example.com"], ["m@example.com"]),
        ("find us at example dot com", ["example.com"], ["us@example.com"]),
        ("es|ana arroba correo punto es", ["ana@correo.es"], []),
        ("meet Kim at home", ["Kim", "home"], ["kim@home"]),
        ("call 415.555.0132", ["4155550132"], ["555.0132"]),
        ("call 138 0013 8000", ["13800138000"], ["0013 8000", "138"]),
        ("appelle le 06 12 34 56 78", ["0612345678"], ["12 34", "612345678"]),
        ("call +49 (0)30 1234567", ["+49301234567"], ["+490301234567", "1234567"]),
        ("card 4111 1111 1111 1111", ["4111111111111111"], ["4111 1111"]),
        ("IBAN GB29 NWBK 6016 1331 9268 19 thanks", ["GB29NWBK60161331926819"], ["GB29", "GB29NWBK6016"]),
        ("IBAN NL91 ABNA 0417 1643 00", ["NL91ABNA0417164300"], ["0417164300"]),
        ("to SW1A 1AA", ["SW1A1AA", "SW1A 1AA"], []),
        ("ja|ゼロハチゼロ", ["080"], ["80"]),
        ("tickets 4821 4822 4823", ["4821", "4823"], ["48214822"]),
        ("1000-2000 or 192.168.1.10", [], ["10002000", "192168110"]),
        ("order 12345678", ["12345678"], ["1234 5678", "1234-5678"]),
    ],
)
def test_what_is_dictated_or_grouped_is_joined_only_whole(text, right, wrong):
    assert not misread(text, right, wrong)


def test_a_schema_may_prescribe_the_groups():
    assert supports("call 4155550132", "415-555-0132", {"pattern": r"^\d{3}-\d{3}-\d{4}$"})
    assert supports("call +1 415 555 0132", "tel:+1-415-555-0132", {"format": "phone"})
    identifier = uuid.UUID(int=random.Random(2).getrandbits(128))
    assert supports(f"drop {identifier.hex}", str(identifier), {"format": "uuid"})


@pytest.mark.parametrize(
    ("text", "right", "wrong"),
    [
        ("he|שלח לדניאל כהן", ["כהן"], ["כה", "לדני"]),
        ("hi|रमेश कुमार को", ["रमेश कुमार"], ["रमे", "कुमा", "मार"]),
        ("ta|சென்னை போ", ["சென்னை"], ["சென்"]),
        ("ko|김민수에게 서울에서", ["김민수", "서울"], ["김민", "민수"]),
        ("ja|山田様と東京タワーへ", ["山田", "東京タワー"], ["東京タ", "ワー", "田様"]),
        ("ja|東京駅まで", ["東京駅"], ["東京", "京駅"]),
        ("我想住北京飯店，明天去頤和園", ["北京飯店", "頤和園"], ["北京飯", "頤和"]),
        ("送到杭州市西湖区", ["杭州市", "西湖区"], ["湖区"]),
        ("tr|ISPARTA ve kır", ["ısparta", "KIR"], ["isparta", "kir"]),
        ("to İzmir", ["izmir", "IZMIR"], ["ızmır"]),
        ("el|στην ΟΔΟΣ", ["οδος"], []),
        ("rm -r ./build/tmp", ["rm  -r ./build/tmp"], ["rm -r . /build/tmp", "rm -r./build/tmp", "rm - r ./build/tmp"]),
        ("评分4.5分以上，玩1小时-2小时", ["4.5分以上", "1小时 - 2小时"], ["分以上", "小时-2小时"]),
        ("D'Angelo's flight to Xi'an", ["D'Angelo", "Xi'an"], ["D", "Angelo", "Xi", "an", "s"]),
        ("fr|l'hôtel d'Orléans", ["hôtel", "Orléans"], ["l"]),
        ("tr|Ankara'ya ve İzmir'e", ["Ankara", "İzmir"], ["ya"]),
        ("fa|به محمد\u200cرضا", ["محمد\u200cرضا"], ["محمد", "رضا"]),
        ("ca|el col·legi", ["col·legi"], ["col", "legi"]),
        ("去 北京 饭店", ["北京饭店"], []),
    ],
)
def test_a_string_starts_and_ends_at_the_edge_of_a_word(text, right, wrong):
    assert not misread(text, right, wrong)


@pytest.mark.parametrize("value", ["if ok:\n  run()\n  stop()", "if ok: run() stop()", "if ok:\n    run()\nstop()"])
def test_the_users_line_ends_and_indentation_are_stored(value):
    code = "if ok:\r\n    run()\r\nstop()"
    assert held(f"Run:\r\n{code}", value)[1:3] == (True, {("v",): code})


@pytest.mark.parametrize(
    ("text", "members", "right"),
    [
        ("pay in usd", ["USD", "EUR"], ["USD"]),
        ("USD or EUR", ["USD", "EUR", "GBP"], ["USD", "EUR"]),
        ("USD, no wait, EUR", ["USD", "EUR"], ["EUR"]),
        ("in dollars", ["USD", "EUR"], ["USD", "EUR"]),
        ("premium economy", ["economy", "premium_economy"], ["premium_economy"]),
        ("in California", ["CA", "IN"], ["CA", "IN"]),
        ("Ｌサイズで", ["M", "L"], ["L"]),
        ("size M", ["S", "M"], ["M"]),
        ("size fifty", [20, 50], [50]),
        ("a big box", [1, 2], [1, 2]),
        ("it is on hold", ["onHold", "Done"], ["onHold"]),
        ("pay 5gbp", ["GBP", "EUR"], ["GBP"]),
        ("pay CHF20", ["CHF", "EUR"], ["CHF"]),
        ("the 1TB one", ["1 TB", "2 TB"], ["1 TB"]),
        ("show invoices", ["invoice", "order"], ["invoice"]),
        ("size 12", ["1-2", "other"], ["1-2", "other"]),
        ("坐高铁", ["高铁", "飞机"], ["高铁"]),
    ],
)
def test_a_quote_that_spells_only_another_member_does_not_support_this_one(text, members, right):
    assert [member for member in members if supports(text, member, {"enum": members})] == right
