"""The Chinese for the words that business fields and their choices are commonly made of."""

import re

# A phrase comes before its words, so one that means something else than its parts is listed whole: id card.
_PHRASES = """
order id 订单号, order number 订单号, tracking number 快递单号, phone number 电话号码, mobile number 手机号,
email address 邮箱, zip code 邮编, postal code 邮编, post code 邮编, first name 名字, last name 姓氏, full name 姓名,
date of birth 出生日期, birth date 出生日期, starting point 出发地, check-in date 入住日期, check-out date 退房日期,
party size 人数, last four digits 后四位, last four digits of the card 卡号后四位, date and time 时间,
flight number 航班号, card number 卡号, room number 房间号, table number 桌号, seat number 座位号, train number 车次,
account number 账号, invoice title 发票抬头, gift wrap 礼品包装, coupon code 优惠码, promo code 优惠码,
verification code 验证码, user name 用户名, customer name 客户姓名, contact name 联系人姓名, passenger name 乘客姓名,
patient name 就诊人姓名, guest name 入住人姓名, recipient name 收件人姓名, payee name 收款人姓名, card holder 持卡人,
bank name 开户行, shipping address 收货地址,
origin city 出发城市, origin station 出发站, origin location 出发地, destination city 目的城市,
destination station 到达站, destination location 目的地,
delivery address 收货地址, street address 详细地址, tax id 税号,
id card 身份证, id number 证件号码, license plate 车牌号, source account 付款账户, destination account 收款账户,
interest rate 利率, due date 截止日期, expiry date 有效期, return date 返程日期, return reason 退货原因,
return flight 返程航班, round trip 往返, one way 单程, room type 房型, cabin class 舱位, blood type 血型,
marital status 婚姻状况, time slot 时段, credit card 信用卡, debit card 借记卡, bank transfer 银行转账,
wechat pay 微信支付, store credit 店铺余额, first class 头等舱, premium economy 超级经济舱, business class 商务舱,
wrong item 发错货, not as described 与描述不符, general practice 全科, auto renew 自动续费, unit price 单价,
max price 最高价格, min price 最低价格, contact phone 联系电话,
"""
_WORDS = """
order 订单, id 编号, number 号码, code 代码, amount 金额, price 价格, total 总额, budget 预算, fee 费用,
discount 优惠, coupon 优惠券, currency 币种, refund 退款, payment 支付, method 方式, mode 方式, reason 原因,
quantity 数量, count 数量, size 尺寸, color 颜色, colour 颜色, weight 重量, height 高度, width 宽度, length 长度,
distance 距离, item 商品, product 商品, sku 商品编号, brand 品牌, model 型号, category 类别, type 类型, kind 类型,
status 状态, name 名称, title 标题, subject 主题, note 备注, comment 备注, remark 备注, description 描述,
message 留言, content 内容, body 正文, text 文本, tag 标签, keyword 关键词, query 查询内容, address 地址,
country 国家, nationality 国籍, province 省份, region 地区, area 区域, city 城市, district 区县, street 街道,
building 楼栋, room 房间, floor 楼层, postcode 邮编, zip 邮编, phone 电话, mobile 手机, email 邮箱, contact 联系人,
recipient 收件人, sender 寄件人, customer 客户, user 用户, username 用户名, account 账户, password 密码, pin 密码,
company 公司, age 年龄, gender 性别, birthday 生日, date 日期, day 日期, time 时间, year 年份, month 月份, start 开始,
end 结束, deadline 截止时间, duration 时长, minute 分钟, hour 小时, frequency 频率, night 入住晚, origin 出发地,
destination 目的地, departure 出发, arrival 到达, place 地点, location 地点, pickup 取件, delivery 配送,
shipping 配送, billing 账单, bill 账单, carrier 承运商, speed 时效, flight 航班, airline 航空公司, airport 机场,
station 车站, train 火车, hotel 酒店, restaurant 餐厅, cuisine 菜系, ticket 票, seat 座位, cabin 舱位, class 等级,
level 等级, rating 评分, meal 餐食, breakfast 早餐, passenger 乘客, guest 客人, traveler 出行人, traveller 出行人,
attendee 参会人, people 人, person 人员, adult 成人, child 儿童, children 儿童, infant 婴儿, pet 宠物, bag 行李,
baggage 行李, luggage 行李, passport 护照, booking 预订, reservation 预订, appointment 预约, meeting 会议, event 活动,
invoice 发票, receipt 收据, card 银行卡, bank 银行, branch 网点, transfer 转账, transaction 交易, payee 收款人,
balance 余额, limit 限额, loan 贷款, deposit 押金, point 积分, plan 套餐, subscription 订阅, gift 礼品, service 服务,
store 门店, channel 渠道, language 语言, priority 优先级, file 文件, attachment 附件, photo 照片, path 路径, url 网址,
website 网址, version 版本, project 项目, team 团队, task 任务, assignee 负责人, owner 负责人, employee 员工,
issue 问题, device 设备, vehicle 车辆, car 车辆, driver 司机, parking 停车位, patient 患者, doctor 医生,
department 部门, hospital 医院, symptom 症状, medication 药品, medicine 药品, dosage 剂量, prescription 处方,
allergy 过敏, allergies 过敏, wheelchair 轮椅, pregnant 怀孕, smoking 吸烟, student 学生, vip VIP, member 会员,
express 加急, urgent 加急, insurance 保险, replacement 换货, exchange 换货, terms 条款, notification 通知,
reminder 提醒, new 新, default 默认, preferred 首选, original 原, emergency 紧急, send 发送, use 使用, accept 接受,
save 保存, include 包含, notify 通知, allow 允许, enable 开启, subscribe 订阅, cash 现金, credit 信用, alipay 支付宝,
wechat 微信, sms 短信, economy 经济舱, business 商务舱, standard 标准, instant 实时, small 小, medium 中, large 大,
low 低, high 高, normal 普通, male 男, female 女, other 其他, damaged 破损, defective 有故障, window 靠窗,
aisle 靠过道, suite 套房, savings 储蓄, morning 上午, afternoon 下午, evening 晚上, daily 每天, weekly 每周,
monthly 每月, yearly 每年, red 红色, blue 蓝色, green 绿色, black 黑色, white 白色, personal 个人, vegetarian 素食,
"""
_CHINESE: dict[str, str] = dict(re.findall(r"(\w[\w -]*) (\w+),", _PHRASES + _WORDS))
_LONGEST_PHRASE = max(len(each.split()) for each in _CHINESE)


def in_chinese(text: str) -> str | None:
    """None unless the glossary has every word. Half a translation would read worse than none."""
    words, parts = text.lower().split(), list[str]()
    while words:
        for length in range(min(len(words), _LONGEST_PHRASE), 0, -1):
            phrase = " ".join(words[:length])
            if found := _CHINESE.get(phrase) or _CHINESE.get(phrase.removesuffix("s")):
                parts.append(found)
                del words[:length]
                break
        else:
            return None
    return "".join(parts)
