"""What to call a field in a question. A customer should read "order ID" or 订单号, never `orderId`.

A `title` that the schema's author wrote is used as it is. Otherwise the name is split into words, and for Chinese
those are looked up in a short glossary of the words that business fields are commonly made of.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..contract.wire import JsonObject
from ..values.exact import types_of

HAN = re.compile("[\u3400-\u4dbf\u4e00-\u9fff]")
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W_A-Za-z0-9]+")
_ACRONYM = re.compile("id|url|vip|sku|vat|iban|pin|zip|cvv|cvc|api|ip|sms|isbn|vin|ssn|pdf|gst|po")
_EXPANDED = {
    "qty": "quantity",
    "amt": "amount",
    "addr": "address",
    "dob": "date of birth",
    "desc": "description",
    "dest": "destination",
    "tel": "phone",
    "pax": "passengers",
    "msg": "message",
    "num": "number",
    "datetime": "date and time",
}
_WHOLE_NAMES = {
    "to": "destination",
    "from": "starting point",
    "when": "time",
    "at": "time",
    "where": "place",
    "who": "person",
    "why": "reason",
    "phone": "phone number",
    "mobile": "mobile number",
    "email": "email address",
    "zip": "ZIP code",
    "last 4": "last four digits",
    "check in": "check-in date",
    "checkin": "check-in date",
    "check out": "check-out date",
    "checkout": "check-out date",
}
_MAIL_NAMES = {"to": "recipient", "from": "sender"}
_NOT_PLURAL = ("ss", "us", "is", "ics", "alias", "gas", "news", "series", "species", "sms")
_PLURALS = ("people", "children", "men", "women", "feet")
_COUNT = re.compile(r"(?:number of|number|no of|n|count of) (.+)|(.+) count")
_GLOSSARY = """
order id 订单号, order number 订单号, order no 订单号, tracking number 快递单号, phone number 电话号码,
mobile number 手机号, email address 邮箱, zip code 邮编, postal code 邮编, post code 邮编, first name 名字,
last name 姓氏, full name 姓名, date of birth 出生日期, starting point 出发地, check-in date 入住日期,
check-out date 退房日期, party size 人数, last four digits 后四位, date and time 时间, flight number 航班号,
card number 卡号, room number 房间号, account number 账号, invoice title 发票抬头, gift wrap 礼品包装,
coupon code 优惠码, user name 用户名, customer name 客户姓名, contact name 联系人姓名, passenger name 乘客姓名,
shipping address 收货地址, delivery address 收货地址, tax id 税号, order 订单, id 编号, number 号码, code 代码,
amount 金额, price 价格, total 总额, budget 预算, fee 费用, discount 优惠, coupon 优惠券, currency 币种, refund 退款,
payment 支付, method 方式, mode 方式, reason 原因, quantity 数量, count 数量, size 尺寸, color 颜色, colour 颜色,
weight 重量, item 商品, product 商品, brand 品牌, model 型号, category 类别, type 类型, status 状态, name 名称,
title 标题, subject 主题, note 备注, comment 备注, description 描述, message 留言, content 内容, tag 标签,
address 地址, country 国家, province 省份, city 城市, district 区县, street 街道, room 房间, floor 楼层,
postcode 邮编, zip 邮编, phone 电话, mobile 手机, email 邮箱, contact 联系人, recipient 收件人, sender 寄件人,
customer 客户, user 用户, username 用户名, account 账户, password 密码, company 公司, age 年龄, gender 性别,
date 日期, day 日期, time 时间, start 开始, end 结束, deadline 截止时间, duration 时长, minute 分钟, hour 小时,
night 入住晚, origin 出发地, destination 目的地, departure 出发, arrival 到达, return 返程, place 地点,
location 地点, pickup 取件, delivery 配送, shipping 配送, billing 账单, carrier 承运商, speed 时效, flight 航班,
hotel 酒店, restaurant 餐厅, ticket 票, seat 座位, cabin 舱位, class 等级, passenger 乘客, guest 客人, people 人,
person 人员, adult 成人, children 儿童, bag 行李, booking 预订, invoice 发票, card 银行卡, gift 礼品, service 服务,
channel 渠道, language 语言, priority 优先级, file 文件, path 路径, url 网址, version 版本, vip VIP, member 会员,
express 加急, urgent 加急, insurance 保险, new 新, cash 现金, credit 信用, economy 经济舱, business 商务舱,
"""
_CHINESE: dict[str, str] = dict(re.findall(r"(\w[\w -]*) (\w+),", _GLOSSARY))


@dataclass(frozen=True, slots=True)
class Label:
    text: str
    is_plural: bool = False
    counted: str | None = None
    """For a number of things, what they are: "passengers"."""


def label_of(name: str, rules: Sequence[JsonObject], *, chinese: bool) -> Label:
    """`rules` are the subschemas that apply to the field or key called `name`."""
    title = next((text.strip() for rule in rules if isinstance(text := rule.get("title"), str) and text.strip()), None)
    # Generators write the name itself as a title, and a title in one script is no use in a question in the other.
    if title and (_is_generated(title, name) or (HAN.search(title) and not chinese and name.isascii())):
        title = None
    text = _in_sentence(title) if title else _spoken(name, rules)
    is_count = not types_of([*rules]).isdisjoint(("integer", "number"))
    if match := _COUNT.fullmatch(text) if is_count else None:
        counted = match[1] or match[2]
        counted = counted if _is_plural(counted) else f"{counted}s"
    else:
        counted = text if is_count and _is_plural(text) else None
    if chinese:
        translated = _in_chinese(counted or text)
        return Label(f"{translated}数" if counted and translated else translated or text)
    return Label(f"number of {counted}", counted=counted) if counted else Label(text, _is_plural(text))


def choice_in(text: str, *, chinese: bool) -> str:
    """An enum's member as a person would say it: `credit_card` is "credit card"."""
    spoken = text.replace("_", " ").lower() if re.fullmatch("[A-Za-z]+(_[A-Za-z]+)+", text) else text
    return (chinese and _CHINESE.get(spoken)) or spoken


def _is_generated(title: str, name: str) -> bool:
    return title in (name, name.title().replace("_", " "))


def _in_sentence(title: str) -> str:
    """A title without its article, and without the capitals that only a heading has."""
    words = re.sub(r"(?i)^(the|your) ", "", title).rstrip(":：").split()
    is_heading = all(word[0].isupper() for word in words if len(word) > 3)
    return " ".join(
        word.lower() if word.istitle() and (index == 0 or is_heading) else word for index, word in enumerate(words)
    )


def _spoken(name: str, rules: Sequence[JsonObject]) -> str:
    words: list[str] = [word.lower() for word in _WORDS.findall(name)] or [name]
    if len(words) > 1 and words[0] in ("is", "has", "needs", "wants"):
        del words[0]
    if len(words) > 1 and words[-1] in ("at", "no"):
        words[-1] = {"at": "time", "no": "number"}[words[-1]]
    text = " ".join(word.upper() if _ACRONYM.fullmatch(word) else _EXPANDED.get(word, word) for word in words)
    if any(rule.get("format") == "email" for rule in rules):
        text = _MAIL_NAMES.get(text, text)
    return _WHOLE_NAMES.get(text.lower(), text)


def _is_plural(text: str) -> bool:
    head = text.partition(" of ")[0].rpartition(" ")[2]
    return head in _PLURALS or (len(head) > 2 and head.endswith("s") and not head.endswith(_NOT_PLURAL))


def _in_chinese(text: str) -> str | None:
    """None unless the glossary has every word. Half a translation would read worse than none."""
    words, parts = text.lower().split(), list[str]()
    while words:
        for length in range(min(len(words), 3), 0, -1):
            phrase = " ".join(words[:length])
            if found := _CHINESE.get(phrase) or _CHINESE.get(phrase.removesuffix("s")):
                parts.append(found)
                del words[:length]
                break
        else:
            return None
    return "".join(parts)
