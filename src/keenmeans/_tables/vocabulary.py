# ruff: noqa: RUF001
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
UTC_NAME = re.compile(r"\b(utc|gmt)$")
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

# Headers of numbers that label rows, as lower-case words without accents.
COORDINATE = re.compile(
    r"\b(geo ?)?(lon|lng|latitud[eo]?|longitude|(lat|long)itudine)\b"
    r"|\b(coord|coords|coordinates?|coordenadas?|koordinaten?|easting|northing)\b"
    r"|breitengrad|langengrad|breedtegraad|lengtegraad|geograficzna|\b(enlem|boylam)\b"
    r"|широта|долгота|довгота|[纬经緯經経]度|\u110b\u1171\u1103\u1169|\u1100\u1167\u11bc\u1103\u1169"
)
# These have other meanings, and are believed as a pair.
LATITUDE = re.compile(r"\b(geo ?)?(lat|latitud[eo]?)\b")
LONGITUDE = re.compile(r"\b(geo ?)?(lon|lng|longitude?)\b|\blong$")
# The rest are believed only where the values have the matching shape.
POSTCODE = re.compile(
    r"\b(zip|pin|post|postal|posta|plz|cep|cap|cp|npa|psc|pos)( ?(code|kod[ue]?|nr|no))?"
    r"( prefix)?$|postleitzahl|postnummer|postinumero|pocztowy|iranyitoszam|индекс"
    r"|邮政编码|郵便番号|郵遞區號"
)
PHONE = re.compile(
    r"\b(tel|tele[fp]h?on\w*|phone|mobil\w*|cell|celular|movil|handy|contact|whatsapp|msisdn|fax)\b"
    r"|телефон|电话|電話|手机"
)
# "Loyalty number", "Müşteri No", "Номер карты"; but "number of orders" counts.
SERIAL_NUMBER = re.compile(
    r"\b(number|num|no|nr|nbr|numero|numarasi)$|^(numero|nr|no|номер)\b(?! of\b)|番号$|編號$"
)
YEAR = re.compile(r"\b(year|yr|yob|jahr|annee|ano|anno|jaar|rok|год)\b|jahr$|年")
# A part of a date, and the most that it can be.
DATE_PARTS = {
    re.compile(r"\b(quarter|qtr|quartal|trimestre)$|季度$"): 4,
    re.compile(r"\b(weekday|dow|wochentag)$|day ?of ?week$|星期$"): 7,
    re.compile(
        r"\b(month|mois|mes|mese|maand|miesiac|месяц)( (no|num|number))?$|monat$|月份?$"
    ): 12,
    re.compile(r"\b(hour|stunde|heure|hora)$|hour of day$"): 24,
    re.compile(r"\b(day|tag|jour|dia|giorno)$|day ?of ?month$"): 31,
    re.compile(r"\b(week|woche|kw|semaine|semana)( (no|num|number))?$|week ?of ?year$"): 53,
    re.compile(r"day ?of ?year$"): 366,
}
# Before a part of a date, these make it a rate or a span: "logins last month".
PERIOD = re.compile(r"\b(a|per|pro|par|por|al|im|each|every|last|past|this|next|first|in|since)\b")
# Amounts in other languages than MEASURE_WORD's, whatever shape their values have.
AMOUNT = re.compile(
    r"\b(cost|fee|limit|profit|budget|loan|wage|pay|points|population|calories|usd|eur|gbp)\b"
    r"|\b(weeks|hours|minutes|times|duration|logins|sessions|calls|views|clicks)\b"
    r"|betrag|umsatz|gehalt|einkommen|preis|anzahl|montant|revenu|salaire|prix|importe|ingreso"
    r"|salario|preci?o\b|valor|renda|reddito|tutar|gelir|kwota|dochod|сумма|доход|цена|зарплата"
    r"|金额|金額|收入|年収|売上|价格|数量"
)

# Headers of a transaction log.
_KEY = (
    "(id|no|nr|num|number|nummer|numero|key|code|codigo|ref|reference|numer|kodu|номер|код"
    "|番号|コード|번호|编号|編號)"
)
_PERSON = (
    "(customer|cust|client|cliente|kunde|kunden|buyer|shopper|member|user|account|donor|klant|kund"
    "|klienta?|musteri|asiakas|zakaznik|pelanggan|клиента?|покупател[ья]|顧客|会員|客戶|买家|고객|회원)"
)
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
        f"{_PERSON}(name|名|昵称)|客户(名称|姓名)|买家会员名",
    ],
    "date": [
        f"{_SALE}d?(date|datetime|time|timestamp|day|at|on)|dateof{_SALE}|(订单|交易|购买|下单)(日期|时间)"
        "|(bestell|rechnungs|kauf)datum",
        "date|datetime|timestamp|datum|fecha|data|日期|created(at|on|date)?",
        "(?!.*(birth|dob|ship|deliver|due|signup|join|regist|since|expir|update|cancel|refund)).*",
    ],
    "order": [
        f"(order|invoice|receipt|bill|basket|bestell|rechnungs|auftrags){_KEY}?|订单(id|编号|号)"
        f"|({_KEY}(de|do|del)?)?(pedido|factura|facture|commande|ordine|zamowienia|заказа?)"
        f"|(siparis|fatura|beleg|factuur|tilaus|注文|伝票|주문|訂單){_KEY}",
        f"(sales)?{_SALE}{_KEY}|transaction",
    ],
    "amount": [
        f"(line|net)(item)?{_MONEY}+{_IN_MONEY}|(line|extended)price",
        f"{_SALE}?{_IN_MONEY}{_MONEY}+{_IN_MONEY}|totalprice|pricetotal|total{_SALE}{_MONEY}?"
        "|betrag|umsatz|gesamt(preis|betrag)?|montant|importe|valor(total)?"
        "|(订单|交易|消费|销售|实付|总)?金额|销售额|金額|売上(金額)?|(결제|주문)?금액"
        "|сумма|tutar|kwota|importo|bedrag|belopp|monto",
        f"(gross|grand|sub){_MONEY}+|monetary(value)?",
    ],
    "quantity": [
        "(order|item|product)?(quantity|qty|units)(sold|ordered|purchased)?"
        "|menge|anzahl|quantite|cantidad|quantidade|(购买|销售)?数量"
        "|lineitem(quantity|qty)|qte|quantita|aantal|antal|ilosc|adet|miktar|количество|수량",
    ],
    "price": [
        f"(unit|item)price{_IN_MONEY}|price(perunit|peritem|each)|(einzel|stuck)preis|单价"
        "|prixunitaire|preci?ounitario",
        f"(sale|sales|selling|product)?price{_IN_MONEY}|preis|prix|preci?o|价格"
        "|lineitemprice|prezzo|prijs|pris|cena|(birim)?fiyat|цена|単価|단가",
    ],
}
# Beside a price and no quantity, this header may be either money or a count.
MONEY_OR_COUNT = ["amount"]
# The patterns from here to the currencies are for `wording.phrase`: lower-case words and spaces.
# Headers that rule a column out, when a part is looked for by its shape.
NOT_A_CUSTOMER = (
    r"\b(type|status|category|group|segment|product|item|sku|stock|description|store|shop|branch"
    r"|country|city|region|state|zip|postcode|channel|method|payment|seller|vendor|supplier"
    r"|employee|cashier|retailer|row|line|index|column|unnamed|produ[ck]t[oa]?|produit|artikel)\b"
)
NOT_MONEY = (
    r"\b(weight|age|rating|score|stars|points|count|visits|clicks|views|duration|minutes"
    r"|seconds|hours?|days?|week|month|quarter|year|tax|vat|shipping|freight|profit|margin"
    r"|balance|stock|size|rate|row|line|index|column|unnamed)\b"
)
NOT_AN_ORDER = r"\b(line|row|index|product|item|sku|time|session|tracking|batch|coupon)\b"
LINE_ID = r"^(id|uuid)$|\b(line( item)?|row|trans|transaction|txn) (id|key|ref)$"
GUEST = (
    r"(guest|anonymous|anon|unknown|walk ?in|cash|no|none|not registered|unregistered)"
    r"( (customer|user|checkout|sale|account))?|gast|laufkund(e|schaft)|barverkauf"
    r"|anonym[eo]?|invité"
    r"|invitado|consumidor final|гость|散客|游客|匿名|ゲスト|비회원"
)
DISCOUNT = (
    r"\b(discounts?|disc|rebate|coupon|voucher|remise|descuento|desconto|sconto|korting|indirim)\b"
    r"|rabat|скидк|折扣|优惠|割引|値引|할인"
)
REFUND = (
    r"\b(refund(s|ed)?|return(s|ed)?|chargebacks?|iade)\b|erstatt|retour|rembours|reembols|devol"
    r"|rimbors|terugbeta|zwrot|возврат|退款|退货|返金|返品|환불"
)
# Beside one of those, these make a column something other than money taken off.
NOT_TAKEN_OFF = (
    r"\b(code|id|no|number|days|after|before|with|without|net|price|band|type|customer|policy)\b"
)
A_COUNT = r"\b(qty|quantity|units|items|count|menge)\b|数量"
A_RATE = r"\b(rate|pct|percent|percentage|prozent|taux)\b|率"
PAID_AMOUNT = r"\b(net|final|paid|charged|after|discounted)\b|实付"
GROSS_AMOUNT = r"\b(gross|sub ?total|list|before)\b"
DOCUMENT_NUMBER = (
    r"^((document|doc|invoice|receipt|bill|voucher|transaction) (no|nr|num|number|id|ref)"
    r"|document|invoice|ref|reference|number|beleg ?(nr|nummer)?)$"
)
# Letters in the number of a credit note or a return.
CREDIT_MARK = (
    r"c|cn|cr|crn|cm|cred(it)?|r|rt|rtn|ret|rf|rfd|rma|returns?|refunds?|gs|gut|gutschrift|st"
    r"|storno|av|avoir|nc|abono|kor"
)

# Headers of a column that says what became of an order.
STATUS = (
    r"stat(us|ut)|\b(zustand|situacao|durumu?|tila|stav|allapot|trang thai)\b|статус"
    r"|состояние|状态|狀態"
    r"|状態|状況|ステータス|상태|κατασταση|حالة|סטטוס|\b(order|payment|transaction) (state|result)"
    r"|\b(estado|etat|stato) (\w+ ){0,2}(pedido|pago|commande|paiement|ordine|pagamento)"
)
STATUS_OF_A_PERSON = (
    r"marit|civil|famil|employ|member|loyal|customer|client|kunde|account|subscri|vip|user|tier"
    r"|resid|hous|home|market|newsletter|会员|会員|婚|회원|клиент"
)
STATUS_OF_A_THING = r"stock|product|promo|tax"
STATUS_OF_A_PARCEL = r"ship|deliver|fulfil|courier|liefer|versand|livraison|物流|发货|配送|배송"
PAID_FLAG = (
    r"paid|payment (received|made|confirmed)|captured|settled|success(ful)?"
    r"|completed?|bezahlt|payee?|pagad[oa]|pago|pagato|betaald"
    r"|betal[dt]|maksettu|odendi|oplacone|оплачен[оа]?|(是否|已)(支付|付款)|支払済み?|결제(여부|완료)"
)
# Headers and labels of a column that says what was sold, to whom, where or how, and not its fate.
DESCRIPTIVE = (
    r"\b(products?|item|sku|description|name|title|(sub)?category|class|group|segment|brand|model"
    r"|colou?r|size|variant|style|material|flavou?r|unit|uom|department|dept|line|plan|package"
    r"|store|shop|branch|outlet|warehouse|location|site|country|city|town|region|province|county"
    r"|area|zone|territory|district|channel|source|medium|campaign|referr\w+|device|platform"
    r"|browser|os|language|locale|method|mode|tender|card|gateway|provider|terms|carrier|priority"
    r"|seller|vendor|supplier|retailer|rep|salesperson|agent|manager|staff|cashier|till|gender|sex"
    r"|age|season|weekday|weekend|holiday|day|month|quarter|shift|gift|promo\w*|coupon|discount"
    r"|tax|taxable|vat|notes?|comments?|tags?|rating|online|offline|web|website|app|mobile|desktop"
    r"|pos|retail|wholesale|b b|b c|cash|visa|mastercard|paypal|standard|express|regular|premium"
    r"|new|returning|repeat|male|female|domestic|pickup|takeaway|north|south|east|west)\b"
    r"|payment (type|option)|^payment$|kanal|canal|filiale|zahlungsart|zahlart|kategor|categor"
    r"|produ[ck]t|produit|artikel|marke|marque|farbe|\b(land|pays|pais|stadt|ville|ciudad|tienda)\b"
    r"|品牌|商品|类别|类目|品类|省份|城市|地区|渠道|方式|门店|店舗|性别|канал|город|товар|категор"
)
# The two sides of an account, and headers under which the same words are kinds of card.
LEDGER_SIDE = (
    r"credit[oe]?|debit[oe]?|cr|dr|soll|haben|debe|haber|dare|avere|kredit|debet|дебет|кредит"
    r"|借方?|[贷貸]方?"
)
A_CARD = r"\b(card|payment|pay|method|tender|funding|pago|pagamento|paiement)\b|zahl|karte"
TEST_FLAG = "test"
# Words that add nothing to a label or to a flag's header.
FILLER = (
    "wc|is|was|has|been|order|payment|transaction|trade|item|fully|in|full|flag|yn|y|n|status"
    "|date|at|on|utc|reason|pedido|commande|bestellung|ordine|заказ|edildi"
)

# Labels in such a column. Each pattern is for a whole word.
CANCELLED = (
    r"cancell?(ed|ation)?|void(ed)?|deleted|storn\w+|abgebrochen|annul\w+|anulad[oa]|cancel+a[dt][oa]"
    r"|geannuleerd|anulowan\w+|iptal|peruttu|peruutettu|avbruten|makulerad|zrusen\w*|dibatalkan"
    r"|batal|отмен\w+|скасован\w*|\w*(取消|关闭|關閉|作废|キャンセル|취소)\w*"
)
REFUNDED = (
    r"refunded|returned|reversed|chargeback|(ruck|zuruck)?erstattet|retourniert|rembourse+"
    r"|retourne+|reembolsad[oa]|devuelt[oa]|devolvid[oa]|estornad[oa]|rimborsat[oa]|terugbetaald"
    r"|zwrocon\w+|aterbetald|возвращен\w*|\w*(退款成功|已退款|已退货|返金済|返品済|환불완료)\w*"
)
FAILED = (
    r"fail(ed|ure)?|declined|denied|rejected|expired|abandoned|unpaid|unsuccessful|fraud(ulent)?"
    r"|fehlgeschlagen|abgelehnt|unbezahlt|echoue+|refusee?|impayee?|fallid[oa]|rechazad[oa]"
    r"|recusad[oa]|fallit[oa]|mislukt|отклонен\w*|\w*(失败|失敗|실패|未支付|未付款)\w*"
)
# These may be a refunded sale, or the refund of a sale on another row.
RETURN = (
    r"refunds?|returns?|creditnote|gutschrift|retoure?|erstattung|avoir|remboursement|devolucion"
    r"|devolucao|reembolso|reso|rimborso|iade|zwrot|возврат|\w*(退款|退货|返品|返金|환불|반품)\w*"
)
SOLD = (
    r"paid|completed?|succe(ss|ssful|eded)|delivered|shipped|dispatched|fulfilled|settled|captured"
    r"|approved|confirmed|invoiced?|processing|processed|finished|done|ok|sales?|sold|purchased?"
    r"|erledigt|charge|received|transit|abgeschlossen|bezahlt|versendet|versandt|geliefert|zugestellt|verkauf"
    r"|payee?|livree?|expediee?|terminee?|vente|pagad[oa]|completad[oa]|entregad[oa]|enviad[oa]"
    r"|venta|pago|entregue|concluid[oa]|aprovad[oa]|venda|pagat[oa]|completat[oa]|consegnat[oa]"
    r"|spedit[oa]|betaald|voltooid|verzonden|zrealizowan\w|oplacon\w|tamamland[ıi]|odendi|teslim"
    r"|(оплачен|выполнен|доставлен|завершен)[оа]?|продажа"
    r"|(交易|订单|支付)?已?(成功|完成|支付|付款|发货|签收|收货)|完了|(発送|支払|入金)済み?|(결제|배송)?완료"
)
PARTLY = r"\b(partial|partly|teil|partiel|parcial|parzial|czesciow|частичн)|部分|一部|부분"
UNDECIDED = (
    r"\b(pending|request|await|waiting|hold|progress|initiated|suspect|attente|pendiente|pendente"
    r"|ausstehend|angefragt|beantragt|solicit|demand|talebi|запрос|ожида)|待|申请|申請|中$|요청|대기"
)
NEGATION = r"\b(not|no|non|never|nicht|kein\w*|nao|niet|nie|не|без|edilmedi)\b|未|无|無|なし|없"
YES = r"true|t|yes|y|1|x|ja|j|wahr|oui|vrai|si|sim|tak|ano|igen|kylla|evet|да|是|はい|예"
NO = (
    r"false|f|no|n|0|none|-|nein|falsch|non|faux|nao|nee|ne[ijm]?|ei|nie|hay[ıi]r"
    r"|нет|否|いいえ|아니[오요]"
)
PLAIN_TRUTH = r"true|false|yes|no|[tfynx01-]|none"
CURRENCY_HEADER = (
    r"currenc|\b(ccy|curr|devise|moneda|moeda|divisa|valuta|waluta|para birimi)\b|wahrung|валюта"
    r"|币种|货币|通貨|통화"
)

# Labels of the rows that are not data.
_TOTAL = (
    "(?:grand |sub[- ]?)?totals?|total g[eé]n[eé]ral|total geral|totale|totaal|sum|summe|suma|soma"
    "|gesamt(?:summe|ergebnis)?|zwischensumme|合计|总计|小计|合計|總計|汇总|итого"
)
TOTAL = rf"(?i)^(?:{_TOTAL}) ?[:：]?$"
# "East Total" may be a subtotal, but "Total Wine" is a customer: only the sums can tell.
MENTIONS_TOTAL = rf"(?i)^(?:{_TOTAL})(?:$|[ :：])| (?:{_TOTAL}):?$"
STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|平均值?):?", re.IGNORECASE)
FOOTNOTE = re.compile(r"^(#\s|[*(`©]|--|==)|[:：]|(?: \S+){3}|^end of", re.IGNORECASE)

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
CURRENCY_CODES = frozenset(
    f"{_CODES}|KRW|RUB|TRY|TWD|THB|IDR|MYR|PHP|VND|ILS|SAR|QAR|KWD|EGP|NGN|KES|MAD|PKR|BDT|LKR"
    "|ARS|CLP|COP|PEN|UYU|RON|BGN|UAH|ISK|RSD|KZT".split("|")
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
