"""The words that the table code knows, in headers and in cells. Data only."""

import re

# Headers of ids and dates, as lower-case words with spaces between.
_OWNERS = (
    "customer|cust|client|user|member|account|acct|invoice|order|transaction|receipt|product|item"
    "|stock|store|card|phone|ticket|employee|contract|policy|serial|reference|ref|post|postal|zip"
)
ID_NAME = re.compile(
    r"(^| )(id|uid|uuid|guid|sku|zip|postcode|phone|telephone|ean|upc|isbn|plz|cep|cpf)$"
    r"|(?<!of )\b(code|key|nr)$|^(no|id .*|cod .*|codigo.*)$"
    rf"|({_OWNERS}) ?(id|no|nr|number|code|key|#)$|(?<!\w)(customer|cust|invoice|account) ?num$"
    r"|^(customer|client|cliente|kunde|user|member|account|invoice)$"
    r"|nummer$|[^\x00-\u024f]id$|(编号|编码|代码|单号|卡号|账号|号码|手机号|会员号|客户号|邮编)$"
)
_DATE_WORD = "date|dt|dob|timestamp|datetime|fecha|birthday|birthdate"
DATE_NAME = re.compile(
    rf"(?<!to )\b({_DATE_WORD})( utc| time| key| id)?$|^({_DATE_WORD})\b|^(data|day|datekey|ts)$"
    rf"|({_OWNERS}|purchase|sales?|ship|start|end|join|signup|due|payment)date$"
    r"|(created|updated|ordered|purchased|paid|joined) (at|on)$|^(created|updated)$|datum$"
    r"|(order|purchase|transaction|event|create) time$|日期|(下单|交易|购买|付款|创建|注册)时间"
)
# These make a header with a date word a measure, as in "days since order date".
NOT_A_DATE_NAME = re.compile(r"\b(days|since|per|amount)\b")
# What tells a row of names from a record.
HEADING = re.compile(r"(?<![a-z])(id|name|customer|client)(?![a-z])", re.IGNORECASE)

# Headers that say whether whole numbers label rows or measure them.
ROW_LABEL = re.compile(r"(row|line|index|idx|unnamed|mobile|tel|fax)( (no|num|number))?|序号")
CODE_WORD = re.compile(
    r"code|type|category|class|group|segment|cluster|status|region|channel|store|branch|country"
    r"|state|city|district|department|gender|sex|education|occupation"
)
CALENDAR = re.compile(
    r"((order|invoice|sale|fiscal|calendar|signup) )?"
    r"(year|quarter|qtr|month|week|weekday|day|day of (week|month)|hour)( ?(number|num))?"
    r"|.*\b(timestamp|epoch)"
)
MEASURE_WORD = re.compile(
    r"count|num|n|quantity|qty|units|items|orders|visits|purchases|transactions|frequency|recency"
    r"|amount|total|spend|spent|spending|sales|revenue|income|salary|price|balance|value|score"
    r"|age|tenure|days|months|years|per|avg|average"
)

# Headers of a transaction log.
_KEY = "(id|no|nr|num|number|nummer|numero|key|code|codigo|ref|reference)"
_PERSON = "(customer|cust|client|cliente|kunde|kunden|buyer|shopper|member|user|account|donor)"
_SALE = "(order|invoice|transaction|trans|txn|purchase|sale|sales|receipt|bill|basket|payment)"
_MONEY = "(amount|amt|value|sales|revenue|spend|spent|total|paid|turnover)"
_IN_MONEY = "(usd|eur|gbp|dollar|dollars)?"
# Patterns for a header's letters run together, from the surest down.
LEDGER_HEADERS = {
    "customer": [
        f"{_PERSON}unique{_KEY}",
        f"{_PERSON}{_KEY}|{_KEY}(de|do|del)?{_PERSON}|(客户|顾客|会员|用户)(id|编号|号|卡号)",
        f"{_PERSON}|客户|顾客|会员|用户",
        f".*{_PERSON}{_KEY}|(household|card|loyalty|loyaltycard|patient|guest){_KEY}",
        f"{_PERSON}?email(address)?",
        f"{_PERSON}name|客户(名称|姓名)",
    ],
    "date": [
        f"{_SALE}d?(date|datetime|time|timestamp|day|at|on)|dateof{_SALE}|(订单|交易|购买|下单)(日期|时间)"
        "|(bestell|rechnungs|kauf)datum",
        "date|datetime|timestamp|datum|fecha|data|日期|created(at|on|date)?",
        "(?!.*(birth|dob|ship|deliver|due|signup|join|regist|since|expir|update)).*",
    ],
    "order": [
        f"(order|invoice|receipt|bill|basket|bestell|rechnungs|auftrags){_KEY}?|订单(id|编号|号)"
        f"|({_KEY}(de|do|del)?)?(pedido|factura|facture|commande)",
        f"(sales)?{_SALE}{_KEY}|transaction",
    ],
    "amount": [
        f"(line|net)(item)?{_MONEY}+{_IN_MONEY}|(line|extended)price",
        f"{_SALE}?{_IN_MONEY}{_MONEY}+{_IN_MONEY}|totalprice|pricetotal|total{_SALE}{_MONEY}?"
        "|betrag|umsatz|gesamt(preis|betrag)?|montant|importe|valor(total)?"
        "|(订单|交易|消费|销售|实付|总)?金额|销售额",
        f"(gross|grand|sub){_MONEY}+|monetary(value)?",
    ],
    "quantity": [
        "(order|item|product)?(quantity|qty|units)(sold|ordered|purchased)?"
        "|menge|anzahl|quantite|cantidad|quantidade|(购买|销售)?数量",
    ],
    "price": [
        f"(unit|item)price{_IN_MONEY}|price(perunit|peritem|each)|(einzel|stuck)preis|单价"
        "|prixunitaire|preci?ounitario",
        f"(sale|sales|selling|product)?price{_IN_MONEY}|preis|prix|preci?o|价格",
    ],
}
# Beside a price and no quantity, this header may be either money or a count.
MONEY_OR_COUNT = ["amount"]
# A column with one of these words may mark returns, with a label like this.
STATUS_WORDS = {"type", "status"}
RETURN_LABEL = r"(refund|return|cancell?)(ed|ation)?$"

# Labels of the rows that are not data.
_TOTAL = (
    "(?:grand |sub[- ]?)?totals?|total g[eé]n[eé]ral|total geral|totale|totaal|sum|summe|suma|soma"
    "|gesamt(?:summe|ergebnis)?|zwischensumme|合计|总计|小计|合計|總計|汇总|итого"
)
TOTAL = rf"(?i)^(?:{_TOTAL}) ?[:：]?$"  # noqa: RUF001
# "East Total" may be a subtotal, but "Total Wine" is a customer: only the sums can tell.
MENTIONS_TOTAL = rf"(?i)^(?:{_TOTAL})(?:$|[ :：])| (?:{_TOTAL}):?$"  # noqa: RUF001
STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|平均值?):?", re.IGNORECASE)
FOOTNOTE = re.compile(r"^(#\s|[*(`©]|--|==)|[:：]|(?: \S+){3}|^end of", re.IGNORECASE)  # noqa: RUF001

# These mean "no value" in any column.
NULLS = ("N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "<NA>", "NaT", "\\N")
# These do among numbers, dates and ids, but are words elsewhere: NA is also North America.
MISSING = (
    *NULLS,
    *("NA", "na", "N.A.", "n.a.", "N/a", "NAN", "Null", "None", "none", "NONE", "(null)"),
    *("(blank)", "-", "--", "---", "\u2013", "\u2014", "?", ".", "..", "0000-00-00"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
    *("inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity"),
)

# English, German, French, Spanish, Portuguese, Italian and Dutch, without accents.
MONTH_NAMES = (
    "january januar janvier enero janeiro gennaio januari",
    "february februar fevrier febrero fevereiro febbraio februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august aout agosto augustus",
    "september septembre septiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dezembro dicembre",
)
WEEKDAY = "(?i:mon|tue|wed|thu|fri|sat|sun)[A-Za-z]*"

# Currencies, units and scales around a number.
SIGNS = "$€£¥₹₩₽₺₪₫฿₱₦₴"
_CODES = (
    "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|ZAR|SGD|HKD|AED"
)
SAME_CURRENCY = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "CNY": "¥", "元": "¥"}
CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[{SIGNS}]|(?:{_CODES}|Rs|Rp|kr|zł|Kč) )"
# The spaces keep codes such as 12g or EUR001 from passing for amounts.
UNIT = (
    rf"(?: ?(?:[{SIGNS}%元円岁天次件]|kg|km|cm|mm|ml|lbs?|zł|Kč|kr|{_CODES})"
    r"| (?:m?g|ms?|s|min|h|hrs?|hours?|days?|months?|years?|yrs?|[lL]|oz|pcs|units?|kWh|[MG]B))"
)
SCALES = {"k": 1e3, "K": 1e3, "万": 1e4, "亿": 1e8}
# Every character of those, to strip from a cell, beside the ASCII letters and `SIGNS`.
UNIT_CHARACTERS = "%元円岁天次件万亿łč"
