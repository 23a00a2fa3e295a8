"""Column names: tidying them, and what they say about their column."""

import re
import unicodedata

_OWNERS = (
    "customer|cust|client|user|member|account|acct|invoice|order|transaction|receipt|product|item"
    "|stock|store|card|phone|ticket|employee|contract|policy|serial|reference|ref|post|postal|zip"
)
_ID_NAME = re.compile(
    r"(^| )(id|uid|uuid|guid|sku|zip|postcode|phone|telephone|ean|upc|isbn|plz|cep|cpf)$"
    r"|(?<!of )\b(code|key|nr)$|^(no|id .*|cod .*|codigo.*)$"
    rf"|({_OWNERS}) ?(id|no|nr|number|code|key|#)$|(?<!\w)(customer|cust|invoice|account) ?num$"
    r"|^(customer|client|cliente|kunde|user|member|account|invoice)$"
    r"|nummer$|[^\x00-\u024f]id$|(编号|编码|代码|单号|卡号|账号|号码|手机号|会员号|客户号|邮编)$"
)
_DATE_WORD = "date|dt|dob|timestamp|datetime|fecha|birthday|birthdate"
_DATE_NAME = re.compile(
    rf"(?<!to )\b({_DATE_WORD})( utc| time| key| id)?$|^({_DATE_WORD})\b|^(data|day|datekey|ts)$"
    rf"|({_OWNERS}|purchase|sales?|ship|start|end|join|signup|due|payment)date$"
    r"|(created|updated|ordered|purchased|paid|joined) (at|on)$|^(created|updated)$|datum$"
    r"|(order|purchase|transaction|event|create) time$|日期|(下单|交易|购买|付款|创建|注册)时间"
)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def names_an_id(name: str) -> bool:
    return bool(_ID_NAME.search(_words(name)))


def names_a_date(name: str) -> bool:
    words = _words(name)
    return bool(_DATE_NAME.search(words)) and not re.search(r"\b(days|since|per|amount)\b", words)


def tidy_names(names: list[str], positions: list[int], notes: list[str]) -> list[str]:
    """Give every column a one-line name of its own."""
    names = [" ".join(unicodedata.normalize("NFC", name).split()) for name in names]
    written, tidy = set(names), dict[str, None]()
    for name, position in zip(names, positions, strict=True):
        unique = name or f"column_{position + 1}"
        while unique in tidy or (unique != name and unique in written):
            unique += f"_{position + 1}"
        if name and unique != name:
            notes.append(f"Two columns are named {name!r}; the later one is now {unique!r}.")
        tidy[unique] = None
    return list(tidy)
